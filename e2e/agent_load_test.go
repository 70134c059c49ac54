package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/tachograph/tacho/ingest/agent"
	"github.com/tachograph/tacho/internal/client"
	"github.com/tachograph/tacho/internal/fleet"
	"github.com/tachograph/tacho/internal/tachotest"
)

const (
	loadAgents, loadWrites, linesPerWrite = 500, 40, 480
	loadLines                             = loadAgents * loadWrites * linesPerWrite
	loadToken                             = "benchmark-token"
)

// BenchmarkAgents has 500 agents, each with its own file and connection, whose files grow by 240,000 lines a second in all.
// In beside they run on the server's cores. In apart they have run before, and what they sent is posted again at the same pace.
func BenchmarkAgents(b *testing.B) {
	for _, name := range []string{"apart", "beside"} {
		b.Run(name, func(b *testing.B) {
			m := newMachine(b)
			d := m.serve("--ingest-token", loadToken, "none")
			if name == "beside" {
				agents := startAgents(b, m, func(int) string { return d.URL() })
				defer agents.stop()
				d.Await("SELECT count() FROM sources WHERE agent IS NOT NULL", fmt.Sprint(loadAgents))
				measureLoad(b, m, d, agents.boots, agents.write)
				return
			}
			d.Await("SELECT count() FROM boots", "0")
			sent, boots := recordAgents(b, m, d)
			measureLoad(b, m, d, boots, func() {
				var senders sync.WaitGroup
				began := time.Now()
				for _, posts := range sent {
					senders.Go(func() { replay(b, d, began, posts) })
				}
				senders.Wait()
			})
		})
	}
}

type loadFleet struct {
	boots       int
	write, stop func()
}

func startAgents(b *testing.B, m *machine, url func(n int) string) (f loadFleet) {
	var running sync.WaitGroup
	texts, stop := make([][]string, loadAgents), make(chan struct{})
	for n := range loadAgents {
		var log bytes.Buffer
		counts, err := fleet.WriteServerLog(&log, fleet.LogOptions{Seed: uint64(n), Lines: loadWrites * linesPerWrite})
		tachotest.Must(b, err)
		f.boots += counts.Boots
		for lines := range slices.Chunk(slices.Collect(bytes.Lines(log.Bytes())), linesPerWrite) {
			texts[n] = append(texts[n], string(bytes.Join(lines, nil)))
		}
		server, err := client.New(client.Options{URL: url(n), Role: client.Ingest, Token: loadToken})
		tachotest.Must(b, err)
		host := fmt.Sprint("node-", n)
		a, err := agent.New(server, agent.Options{Paths: []string{m.path(host + "/vllm.log")}, Host: host, DataDir: m.path(host + "/data"), Version: "benchmark", Log: slog.New(slog.DiscardHandler)})
		tachotest.Must(b, err)
		running.Go(func() {
			defer a.Close()
			tachotest.Must(b, a.Run(b.Context(), stop))
		})
	}
	f.write = func() {
		began := time.Now()
		for write := range loadWrites {
			for n := range loadAgents {
				time.Sleep(time.Until(began.Add(time.Second*time.Duration(write) + time.Second*time.Duration(n)/loadAgents)))
				m.append(fmt.Sprint("node-", n, "/vllm.log"), texts[n][write])
			}
		}
	}
	f.stop = func() {
		close(stop)
		running.Wait()
	}
	return f
}

type recordedPost struct {
	after time.Duration
	body  []byte
}

func postAsAgent(b *testing.B, server *client.Client, body []byte) (answer json.RawMessage) {
	header := http.Header{"Content-Type": {"application/cbor"}, "Content-Encoding": {"zstd"}}
	if err := server.Call(b.Context(), client.Request{Method: http.MethodPost, Path: "/v1/agent", Header: header, Body: body}, &answer); err != nil {
		b.Error(err)
	}
	return answer
}

// recordAgents gives each agent's posts to a server that answers as d does to the first of them, which holds nothing.
func recordAgents(b *testing.B, m *machine, d *daemon) (sent [][]recordedPost, boots int) {
	server, err := client.New(client.Options{URL: d.URL(), Role: client.Ingest, Token: loadToken})
	tachotest.Must(b, err)
	var (
		mu     sync.Mutex
		answer []byte
		began  time.Time
	)
	sent = make([][]recordedPost, loadAgents)
	agents := startAgents(b, m, func(n int) string {
		recorder := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			mu.Lock()
			defer mu.Unlock()
			if answer == nil {
				answer = postAsAgent(b, server, body)
			} else if !began.IsZero() {
				sent[n] = append(sent[n], recordedPost{time.Since(began), body})
			}
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(answer)
		}))
		b.Cleanup(recorder.Close)
		return recorder.URL
	})
	mu.Lock()
	began = time.Now()
	mu.Unlock()
	agents.write()
	time.Sleep(5 * time.Second)
	agents.stop()
	return sent, agents.boots
}

// replay sends each post when it is due and the one before is stored.
func replay(b *testing.B, d *daemon, began time.Time, posts []recordedPost) {
	server, err := client.New(client.Options{URL: d.URL(), Role: client.Ingest, Token: loadToken})
	if err != nil {
		b.Error(err)
		return
	}
	for _, post := range posts {
		time.Sleep(time.Until(began.Add(post.after)))
		postAsAgent(b, server, post.body)
	}
}

func measureLoad(b *testing.B, m *machine, d *daemon, boots int, load func()) {
	serverTime := func() time.Duration {
		tacho, _ := consumption(b, d.Cmd.Process.Pid)
		clickHouse, _ := consumption(b, m.embedded().PID)
		return tacho + clickHouse
	}
	began, before, largest := time.Now(), serverTime(), 0.0
	var loading sync.WaitGroup
	loading.Go(load)
	defer loading.Wait()
	for ; d.Metric(`tacho_records_total{kind="log_line"}`) < loadLines && time.Since(began) < 3*patience; time.Sleep(250 * time.Millisecond) {
		_, resident := consumption(b, d.Cmd.Process.Pid)
		largest = max(largest, resident)
	}
	written := began.Add(loadWrites * time.Second)
	b.ReportMetric(loadLines/time.Since(began).Seconds(), "lines/s")
	b.ReportMetric(time.Since(written).Seconds(), "s-until-stored")
	d.Await("SELECT count() FROM boots", fmt.Sprint(boots))
	b.ReportMetric(time.Since(written).Seconds(), "s-until-in-boots")
	b.ReportMetric(float64((serverTime()-before).Microseconds())/loadLines, "server-µs/line")
	b.ReportMetric(largest/1e6, "tacho-MB")
	d.Await("SELECT count() FROM logs", strconv.Itoa(loadLines))
}

// BenchmarkIdleAgent follows 100 files that do not change, with each of the two programs.
func BenchmarkIdleAgent(b *testing.B) {
	const files = 100
	d, small, whole := newMachine(b).serve("none"), newMachine(b), newMachine(b)
	// As on a node, no server shares the file of either.
	small.binary, whole.binary = small.path("tacho-agent"), whole.path("tacho")
	tachotest.Run(b, "go", "build", "-o", small.binary, "./cmd/tacho-agent")
	tachotest.Run(b, "go", "build", "-o", whole.binary, "./cmd/tacho")
	for i := range files {
		small.append(fmt.Sprintf("logs/%d/0.log", i), logLines(fmt.Sprint("file ", i), 0, 2000))
	}
	agents := map[string]int{
		"tacho-agent": small.watch(small.command("--listen=127.0.0.1:0", "--server", d.URL(), "logs")).Cmd.Process.Pid,
		"tacho":       whole.agent(d.URL(), small.path("logs")).Cmd.Process.Pid,
	}
	d.Await("SELECT count() FROM logs", fmt.Sprint(files*2000))
	measureIdle(b, agents)
}
