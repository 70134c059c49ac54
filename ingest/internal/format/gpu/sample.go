// Package gpu defines the line in which GPU samples travel, and supervises the
// child process that prints them. It knows nothing of NVML, so importing it
// links no C.
package gpu

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Format is the value of a sample's "format" key.
const Format = "tacho.gpu/v1"

// Sample is one GPU at one moment. A nil reading is one the driver did not give.
type Sample struct {
	Format           string    `json:"format"`
	Time             time.Time `json:"time"`
	Index            uint16    `json:"gpu_index"`
	UUID             string    `json:"gpu_uuid"`
	Name             string    `json:"gpu_name"`
	MemoryUsedBytes  *uint64   `json:"memory_used_bytes"`
	MemoryTotalBytes *uint64   `json:"memory_total_bytes"`
	Utilization      *float64  `json:"utilization"` // 0 to 1
	PowerW           *float64  `json:"power_w"`
	TemperatureC     *float64  `json:"temperature_c"`
	Processes        []Process `json:"processes"` // nil: unknown; empty: none
}

// Process is a compute process on a GPU. Its command line is never read: it
// can hold an API key.
type Process struct {
	PID             uint32     `json:"pid"`
	Name            string     `json:"name"`
	StartedAt       *time.Time `json:"started_at"`
	MemoryUsedBytes *uint64    `json:"memory_used_bytes"`
}

// Recognize reports whether a JSON object claims to be a sample.
func Recognize(object []byte) bool {
	if !bytes.Contains(object, []byte("tacho.gpu")) {
		return false
	}
	var claim struct {
		Format string `json:"format"`
	}
	return json.Unmarshal(object, &claim) == nil && claim.Format == Format
}

// Parse reads one sample. Unknown keys are ignored.
func Parse(object []byte) (Sample, error) {
	var s Sample
	if err := json.Unmarshal(object, &s); err != nil {
		return Sample{}, explain(err)
	}
	if err := s.validate(); err != nil {
		return Sample{}, err
	}
	return s, nil
}

// explain words a decoding error in the file's terms instead of Go's.
func explain(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return fmt.Errorf("%s cannot be a JSON %.40s", wrong.Field, wrong.Value)
	}
	if wrong, ok := errors.AsType[*time.ParseError](err); ok {
		return fmt.Errorf("a time is %.40q, expected the form 2026-03-01T10:00:00Z", wrong.Value)
	}
	return fmt.Errorf("not a GPU sample: %w", err)
}

func (s *Sample) validate() error {
	switch {
	case s.Format != Format:
		return fmt.Errorf("format is %.40q, expected %q", s.Format, Format)
	case s.UUID == "":
		return errors.New("gpu_uuid is missing")
	case !plausible(s.Time):
		return errors.New("time is missing, or not between the years 2000 and 2100")
	case s.Utilization != nil && (*s.Utilization < 0 || *s.Utilization > 1):
		return fmt.Errorf("utilization is %g, expected a share from 0 to 1", *s.Utilization)
	}
	for _, p := range s.Processes {
		if p.StartedAt != nil && !plausible(*p.StartedAt) {
			return fmt.Errorf("started_at of process %d is not between the years 2000 and 2100", p.PID)
		}
	}
	return nil
}

// plausible keeps times inside what every ClickHouse date function can handle.
func plausible(t time.Time) bool {
	year := t.UTC().Year()
	return year >= 2000 && year <= 2100
}
