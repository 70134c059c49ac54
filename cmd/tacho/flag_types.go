package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	schema "github.com/tachograph/tacho/sql"
)

// choice is a flag with a fixed set of values.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) String() string { return c.value }
func (*choice) Type() string     { return "choice" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("expected one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

// byteSize is a flag such as 512MiB or 4G. Every unit is binary.
type byteSize int64

var sizePattern = regexp.MustCompile(`(?i)^(\d+(?:\.\d+)?) ?([KMGT]?)(?:i?B?)$`)

func (*byteSize) Type() string { return "size" }

func (s *byteSize) String() string {
	for i, unit := range []string{"GiB", "MiB", "KiB"} {
		if scale := byteSize(1) << (30 - 10*i); *s != 0 && *s%scale == 0 {
			return strconv.FormatInt(int64(*s/scale), 10) + unit
		}
	}
	return strconv.FormatInt(int64(*s), 10)
}

func (s *byteSize) Set(text string) error {
	match := sizePattern.FindStringSubmatch(text)
	if match == nil {
		return errors.New("expected a size such as 512MiB or 4GiB")
	}
	number, err := strconv.ParseFloat(match[1], 64)
	*s = byteSize(number * float64(int64(1)<<(10*strings.Index(" KMGT", strings.ToUpper(match[2])))))
	return err
}

// period is a flag such as 30d, 12h or forever.
type period struct{ value *time.Duration }

func (period) Type() string { return "period" }

func (p period) String() string {
	if p.value == nil || *p.value == 0 {
		return ""
	}
	return p.value.String()
}

func (p period) Set(text string) error {
	if text == "forever" {
		*p.value = schema.Forever
		return nil
	}
	const longest = 50 * 365 * 24 * time.Hour // what ClickHouse's TTL times can hold
	duration, err := time.ParseDuration(text)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		duration, err = time.ParseDuration(days + "h")
		duration = 24 * min(duration, longest)
	}
	if err != nil || duration < time.Second || duration > longest {
		return errors.New("expected a period such as 30d or 12h, up to 50 years, or forever")
	}
	*p.value = duration
	return nil
}
