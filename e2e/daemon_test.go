// Package e2e tests the real binary from outside: through files, HTTP and signals.
package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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
	return &machine{TB: t, home: home, env: []string{"HOME=" + home, "TACHO_DATA_DIR=" + filepath.Join(home, "data"), "GORACE=" + os.Getenv("GORACE")}}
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

// daemon is a running tacho serve, and its machine.
type daemon struct {
	*machine
	*tachotest.Daemon
}

func (m *machine) launch(args ...string) *daemon {
	return m.watch(m.command(append([]string{"serve", "--listen=127.0.0.1:0"}, args...)...))
}

// watch starts a command that serves, and stops it with the test.
func (m *machine) watch(cmd *exec.Cmd) *daemon {
	return &daemon{m, tachotest.Launch(m.TB, cmd)}
}

// serve returns once the daemon listens.
func (m *machine) serve(args ...string) *daemon {
	m.Helper()
	d := m.launch(args...)
	d.AwaitListening()
	return d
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
