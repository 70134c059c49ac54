//go:build !cgo || !linux

package nvml

import (
	"io"
	"time"
)

func sample(string, time.Duration, io.Writer, io.Writer) error {
	return noDriverError("this build has no GPU sampler, which needs Linux and CGO_ENABLED=1")
}
