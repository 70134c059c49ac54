package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// timings are the runs of one measurement.
type timings []time.Duration

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func (t timings) median() float64 {
	seconds := make([]float64, len(t))
	for i, took := range t {
		seconds[i] = took.Seconds()
	}
	return median(seconds)
}

// against is how many times as long these took as others. It compares the runs of one turn, because a machine's speed
// drifts more between turns than the contenders differ.
func (t timings) against(others timings) float64 {
	ratios := make([]float64, min(len(t), len(others)))
	for i := range ratios {
		ratios[i] = t[i].Seconds() / others[i].Seconds()
	}
	return median(ratios)
}

// String is the median, and the least and the most.
func (t timings) String() string {
	if len(t) == 1 {
		return fmt.Sprintf("%.2f s", t.median())
	}
	return fmt.Sprintf("%.2f s (%.2f–%.2f)", t.median(), slices.Min(t).Seconds(), slices.Max(t).Seconds())
}

// inMilliseconds is String for what is quick.
func (t timings) inMilliseconds() string {
	if len(t) == 1 {
		return fmt.Sprintf("%.0f ms", t.median()*1000)
	}
	return fmt.Sprintf("%.0f ms (%.0f–%.0f)", t.median()*1000, slices.Min(t).Seconds()*1000, slices.Max(t).Seconds()*1000)
}

func title(format string, args ...any) { fmt.Printf("\n## "+format+"\n", args...) }

func row(cells ...any) {
	for _, cell := range cells {
		fmt.Print("| ", cell, " ")
	}
	fmt.Println("|")
}

func heading(cells ...any) {
	fmt.Println()
	row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

func megabytes(bytes uint64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }
