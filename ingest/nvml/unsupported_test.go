//go:build !cgo || !linux

package nvml

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/tachograph/tacho/ingest/internal/input/sampler"
)

func TestBuildWithoutSamplerSaysSo(t *testing.T) {
	stdin, held := io.Pipe()
	defer held.Close()
	var stderr strings.Builder
	if code := Main("", time.Second, stdin, io.Discard, &stderr); code != sampler.ExitNoDriver || !strings.Contains(stderr.String(), "CGO_ENABLED=1") {
		t.Errorf("exit code %d, saying %q", code, &stderr)
	}
}
