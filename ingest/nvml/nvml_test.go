//go:build cgo && linux

package nvml_test

import (
	"context"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tachograph/tacho/ingest/internal/format/gpu"
	"github.com/tachograph/tacho/ingest/internal/input/sampler"
	"github.com/tachograph/tacho/ingest/nvml"
)

const gib = 1 << 30

var testStarted = time.Now()

// The test binary is its own sampling child.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "sample" {
		os.Exit(nvml.Main(os.Args[2], 20*time.Millisecond, os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

func buildDriver(t *testing.T, flags ...string) string {
	t.Helper()
	library := filepath.Join(t.TempDir(), "driver.so")
	args := append([]string{"-shared", "-fPIC", "-o", library, "testdata/driver.c"}, flags...)
	if out, err := exec.Command("cc", args...).CombinedOutput(); err != nil {
		t.Fatalf("cc: %v\n%s", err, out)
	}
	return library
}

// watcher collects what a supervised child gives.
type watcher struct {
	mu       sync.Mutex
	samples  [2][]gpu.Sample // by GPU index
	log      strings.Builder
	finished bool
}

func (w *watcher) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.Write(line)
}

func (w *watcher) logged(text string) int { return strings.Count(w.log.String(), text) }

// watch supervises a child until enough holds. The child is gone on return.
func watch(t *testing.T, library string, patience time.Duration, enough func(*watcher) bool) *watcher {
	t.Helper()
	w := &watcher{}
	supervisor := sampler.Supervisor{
		Command:  []string{os.Args[0], "sample", library},
		Patience: patience,
		Pause:    10 * time.Millisecond,
		Log:      slog.New(slog.NewTextHandler(w, nil)),
	}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var running sync.WaitGroup
	running.Go(func() {
		supervisor.Run(ctx, func(s gpu.Sample) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.samples[s.Index] = append(w.samples[s.Index], s)
		})
		w.mu.Lock()
		defer w.mu.Unlock()
		w.finished = ctx.Err() == nil
	})
	reached := false
	for ; !reached && ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		w.mu.Lock()
		reached = enough(w)
		w.mu.Unlock()
	}
	stop()
	running.Wait()
	if !reached {
		t.Fatalf("gave up after %d and %d samples; log:\n%s", len(w.samples[0]), len(w.samples[1]), &w.log)
	}
	return w
}

func samplesOfBoth(n int) func(*watcher) bool {
	return func(w *watcher) bool { return len(w.samples[0]) >= n && len(w.samples[1]) >= n }
}

func TestReadings(t *testing.T) {
	t.Parallel()
	self, err := os.ReadFile("/proc/self/comm")
	if err != nil {
		t.Fatal(err)
	}
	blank := gpu.Sample{Format: gpu.Format, UUID: "GPU-stand-in-0", Name: "Stand-in 80GB"}
	healthy := blank
	healthy.MemoryUsedBytes, healthy.MemoryTotalBytes = new(uint64(70*gib)), new(uint64(80*gib))
	healthy.Utilization, healthy.PowerW, healthy.TemperatureC = new(0.63), new(412.5), new(61.0)
	healthy.Processes = []gpu.Process{
		{PID: uint32(os.Getpid()), Name: strings.TrimSpace(string(self)), StartedAt: &testStarted, MemoryUsedBytes: new(uint64(69 * gib))},
		{PID: 5000001},
		{PID: 5000002},
	}
	old := gpu.Sample{Format: gpu.Format, UUID: blank.UUID, MemoryUsedBytes: new(uint64(71 * gib)), MemoryTotalBytes: healthy.MemoryTotalBytes}

	for flag, want := range map[string]gpu.Sample{"-DPROCESSES=3": healthy, "-DUNSUPPORTED": blank, "-DOLD_DRIVER": old} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			w := watch(t, buildDriver(t, flag), time.Minute, samplesOfBoth(2))
			want.Time = time.Now()
			if diff := cmp.Diff(want, w.samples[0][1], cmpopts.EquateApproxTime(time.Minute)); diff != "" {
				t.Errorf("sample (-want +got):\n%s", diff)
			}
			if w.logged("cannot read") > 0 || w.logged("not being sampled") > 0 {
				t.Errorf("a reading that a GPU lacks is no fault, but the log has:\n%s", &w.log)
			}
		})
	}
}

func TestLostGPUGivesUnknownReadings(t *testing.T) {
	t.Parallel()
	w := watch(t, buildDriver(t, "-DLOSE_GPU=1"), time.Minute, func(w *watcher) bool {
		return samplesOfBoth(5)(w) && w.logged("GPU 1 is lost") > 0
	})
	if first := w.samples[1][0]; first.Processes == nil || len(first.Processes) != 0 {
		t.Errorf("an empty GPU has processes %#v, want a known, empty list", first.Processes)
	}
	if lost := w.samples[1][4]; lost.UUID != "GPU-stand-in-1" || lost.MemoryUsedBytes != nil || lost.Processes != nil {
		t.Errorf("the lost GPU gave %+v", lost)
	}
	if w.samples[0][4].MemoryUsedBytes == nil {
		t.Error("the healthy GPU lost its readings too")
	}
	if n := w.logged("GPU 1 is lost"); n != 1 {
		t.Errorf("the loss was logged %d times", n)
	}
}

func TestHungGPUDoesNotHideTheOther(t *testing.T) {
	t.Parallel()
	w := watch(t, buildDriver(t, "-DHANG_FROM_GPU=1"), time.Minute, func(w *watcher) bool {
		return len(w.samples[0]) >= 10 && len(w.samples[1]) > 0 && w.logged("GPU 1 does not answer") > 0
	})
	if n := len(w.samples[1]); n != 1 {
		t.Errorf("the hung GPU gave %d samples, want only its first", n)
	}
}

// Each child gives one sample a GPU before the fault, so a second one proves a restart.
func TestChildIsReplaced(t *testing.T) {
	t.Parallel()
	for flag, reason := range map[string]string{"-DHANG_FROM_GPU=0": "gave no sample for 1s", "-DCRASH": "SIGABRT"} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			watch(t, buildDriver(t, flag), time.Second, func(w *watcher) bool {
				return len(w.samples[0]) >= 2 && w.logged(reason) > 0
			})
		})
	}
}

func TestDriverThatCannotStartIsExplained(t *testing.T) {
	t.Parallel()
	for reason, library := range map[string]string{
		"undefined symbol: nvmlDeviceGetCount": buildDriver(t, "-DNO_COUNT"),
		"start NVML: stand-in error":           buildDriver(t, "-DINIT_RESULT=18"),
		"start NVML: NVML error 18":            buildDriver(t, "-DINIT_RESULT=18", "-DOLD_DRIVER"),
		"given by --nvml-library":              filepath.Join(t.TempDir(), "absent.so"),
	} {
		w := watch(t, library, time.Minute, func(w *watcher) bool { return w.logged(reason) > 0 })
		if w.finished {
			t.Errorf("the supervisor gave up after %q", reason)
		}
	}
}

func TestNoDriverIsOneLineAndNoError(t *testing.T) {
	t.Parallel()
	libraries := []string{buildDriver(t, "-DINIT_RESULT=9")}
	if _, err := os.Stat("/dev/nvidiactl"); err != nil {
		libraries = append(libraries, "")
	}
	for _, library := range libraries {
		w := watch(t, library, time.Minute, func(w *watcher) bool { return w.finished })
		if w.logged("\n") != 1 || w.logged(`level=INFO msg="GPU sampling is off"`) != 1 {
			t.Errorf("with library %q the log is:\n%s", library, &w.log)
		}
	}
}

// A killed daemon closes the pipe, and that must be enough even during a hung call.
func TestChildEndsWithItsInput(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	child := exec.CommandContext(ctx, os.Args[0], "sample", buildDriver(t, "-DHANG_FROM_GPU=0"))
	stdin, err := child.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	stderr, err := child.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadFull(stderr, make([]byte, len(sampler.WarningPrefix))); err != nil {
		t.Fatalf("no warning about the hung GPUs: %v", err)
	}
	stdin.Close()
	if err := child.Wait(); err != nil {
		t.Errorf("the child ended with %v", err)
	}
}
