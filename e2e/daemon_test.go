// Package e2e tests the real binary from outside: through files, HTTP and signals.
package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tachograph/tacho/internal/embedded"
	"github.com/tachograph/tacho/internal/tachotest"
)

func TestMain(m *testing.M) { tachotest.Main(m) }

// patience is generous, because only a failing test waits it out.
const patience = 60 * time.Second

// machine is a home folder in which commands run, with no other environment.
type machine struct {
	testing.TB
	home string
	env  []string
	// wrapper is a command that runs tacho.
	wrapper []string
	binary  string // if not this tree's
}

func newMachine(t testing.TB) *machine {
	home := t.TempDir()
	return &machine{TB: t, home: home, env: []string{"HOME=" + home, "TACHO_DATA_DIR=" + filepath.Join(home, "data")}}
}

func (m *machine) path(name string) string { return filepath.Join(m.home, name) }

func (m *machine) append(name, text string) {
	tachotest.Must(m, os.MkdirAll(filepath.Dir(m.path(name)), 0o755))
	file, err := os.OpenFile(m.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	tachotest.Must(m, err)
	defer file.Close()
	_, err = file.WriteString(text)
	tachotest.Must(m, err)
}

func (m *machine) command(args ...string) *exec.Cmd {
	words := slices.Concat(m.wrapper, []string{cmp.Or(m.binary, tachotest.Binary(m))}, args)
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Env = m.home, m.env
	return cmd
}

// try runs tacho and gives its output and exit status.
func (m *machine) try(args ...string) (string, int) {
	cmd := m.command(args...)
	output, _ := cmd.CombinedOutput()
	return string(output), cmd.ProcessState.ExitCode()
}

func (m *machine) run(args ...string) string {
	m.Helper()
	cmd, stderr := m.command(args...), new(bytes.Buffer)
	cmd.Stderr = stderr
	output, err := cmd.Output()
	if err != nil {
		m.Fatalf("tacho %q: %v\n%s", args, err, stderr)
	}
	return string(output)
}

// embedded is the ClickHouse that last started on this machine.
func (m *machine) embedded() (process embedded.Process) {
	data, _ := os.ReadFile(m.path("data/engine.json"))
	_ = json.Unmarshal(data, &process)
	return process
}

// signalEmbedded signals this machine's ClickHouse, if one runs.
func (m *machine) signalEmbedded(signal syscall.Signal) bool {
	process := m.embedded()
	// The recorded process may have ended, and its id been reused.
	commandLine, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", process.PID))
	return bytes.Contains(commandLine, []byte(m.path("data"))) && syscall.Kill(process.PID, signal) == nil
}

// daemon is a running tacho serve.
type daemon struct {
	*machine
	cmd    *exec.Cmd
	exited chan struct{}

	mu     sync.Mutex
	stderr bytes.Buffer
	base   string
}

var listening = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

func (d *daemon) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.base = cmp.Or(d.base, string(listening.Find(p)))
	return d.stderr.Write(p)
}

func (d *daemon) log() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.stderr.String()
}

// url is empty until the daemon listens.
func (d *daemon) url() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.base
}

func (m *machine) launch(args ...string) *daemon {
	return m.watch(m.command(append([]string{"serve", "--listen=127.0.0.1:0"}, args...)...))
}

// watch starts a command that serves, and stops it with the test.
func (m *machine) watch(cmd *exec.Cmd) *daemon {
	d := &daemon{machine: m, cmd: cmd, exited: make(chan struct{})}
	d.cmd.Stdout, d.cmd.Stderr = d, d
	tachotest.Must(m, d.cmd.Start())
	go func() {
		_ = d.cmd.Wait()
		close(d.exited)
	}()
	m.Cleanup(func() {
		if d.running() {
			d.stop()
		}
		if m.Failed() {
			m.Logf("tacho serve said:\n%.4000s", d.log())
		}
	})
	return d
}

// serve returns once the daemon listens.
func (m *machine) serve(args ...string) *daemon {
	m.Helper()
	d := m.launch(args...)
	tachotest.Eventually(m, "listening", "true", func() string {
		if !d.running() {
			m.Fatal("tacho serve ended")
		}
		return fmt.Sprint(d.url() != "")
	})
	return d
}

func (d *daemon) running() bool {
	select {
	case <-d.exited:
		return false
	default:
		return true
	}
}

func (d *daemon) kill() {
	_ = d.cmd.Process.Kill()
	<-d.exited
}

// stop holds the daemon to its promise: status 0 within 10 s of SIGTERM.
func (d *daemon) stop() {
	d.Helper()
	_ = d.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-d.exited:
		if code := d.cmd.ProcessState.ExitCode(); code != 0 {
			d.Errorf("SIGTERM gave exit status %d", code)
		}
	case <-time.After(10 * time.Second):
		d.kill()
		d.Error("still running 10 s after SIGTERM")
	}
}

var client = &http.Client{Timeout: patience, Transport: &http.Transport{ExpectContinueTimeout: patience, MaxIdleConnsPerHost: 200}}

// request gives status 0 if no answer came. headers are "Name: value".
func (d *daemon) request(method, path, body string, headers ...string) (int, string) {
	request, err := http.NewRequest(method, d.url()+path, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(answer)
}

func (d *daemon) expect(status int, part, method, path, body string, headers ...string) {
	d.Helper()
	if got, answer := d.request(method, path, body, headers...); got != status || !strings.Contains(answer, part) {
		d.Errorf("%s %s gave %d %.300s, want %d with %q", method, path, got, answer, status, part)
	}
}

// query gives the rows as text: cells apart by spaces, rows by "; ".
func (d *daemon) query(sql string) string {
	body, _ := json.Marshal(map[string]string{"sql": sql})
	status, answer := d.request(http.MethodPost, "/v1/query", string(body))
	var result struct{ Rows [][]any }
	decoder := json.NewDecoder(strings.NewReader(answer))
	if decoder.UseNumber(); status != http.StatusOK || decoder.Decode(&result) != nil {
		return answer
	}
	var rows []string
	for _, row := range result.Rows {
		rows = append(rows, strings.TrimSuffix(fmt.Sprintln(row...), "\n"))
	}
	return strings.Join(rows, "; ")
}

func (d *daemon) await(sql, want string) {
	d.Helper()
	tachotest.Eventually(d, sql, want, func() string { return d.query(sql) })
}

// metric gives -1 for a series that is absent.
func (d *daemon) metric(series string) float64 {
	_, text := d.request(http.MethodGet, "/metrics", "")
	for line := range strings.Lines(text) {
		if value, ok := strings.CutPrefix(line, series+" "); ok {
			number, _ := strconv.ParseFloat(strings.TrimSpace(value), 64)
			return number
		}
	}
	return -1
}

func (d *daemon) awaitMetric(series string, holds func(float64) bool) {
	d.Helper()
	tachotest.Eventually(d, series, "as expected", func() string {
		if value := d.metric(series); !holds(value) {
			return fmt.Sprint(value)
		}
		return "as expected"
	})
}

func zero(v float64) bool     { return v == 0 }
func positive(v float64) bool { return v > 0 }

// epoch is the time of the test records, in nanoseconds.
const epoch = 1_780_000_000_000_000_000

func start(uuid string) string {
	return fmt.Sprintf(`{"uuid": %q, "log_time": %d, "model_architecture": "LlamaForCausalLM", "vllm_version": "0.11.0", "gpu_type": "NVIDIA L4"}`, uuid, epoch)
}

func heartbeat(uuid string, n int) string {
	return fmt.Sprintf(`{"uuid": %q, "log_time": %d}`, uuid, epoch+int64(n+1)*int64(600*time.Second))
}
