package fleet

import (
	"fmt"
	"time"
)

// script is a log being composed ahead of the clock: lines, each with its time.
type script struct {
	rng   random
	now   time.Time
	lines []scriptLine
}

type scriptLine struct {
	at   time.Time
	text string
	kind lineKind
}

// lineKind marks the lines that Counts tallies.
type lineKind int

const (
	plainLine lineKind = iota
	bootLine
	failureLine
	statsLine
)

func (k lineKind) counters(c *Counts) []*int {
	return [][]*int{bootLine: {&c.Boots}, failureLine: {&c.FailedBoots}, statsLine: {&c.Stats}}[k]
}

func (s *script) say(text string) { s.lines = append(s.lines, scriptLine{at: s.now, text: text}) }

func (s *script) sayf(format string, args ...any) { s.say(fmt.Sprintf(format, args...)) }

// mark sets the kind of the latest line.
func (s *script) mark(kind lineKind) { s.lines[len(s.lines)-1].kind = kind }

// wait lets some seconds pass and returns them.
func (s *script) wait(elapsed float64) float64 {
	s.now = s.now.Add(seconds(elapsed))
	return elapsed
}

// work waits for a step that usually takes the given seconds.
func (s *script) work(usual float64) float64 { return s.wait(usual * s.rng.between(0.9, 1.12)) }

// resume moves the script's clock up to the simulation's.
func (s *script) resume(now time.Time) { s.now = now }

func (s *script) take() []scriptLine {
	lines := s.lines
	s.lines = nil
	return lines
}

// play writes each line to a host's file when its time comes.
func (f *Fleet) play(h *host, file string, lines []scriptLine) {
	for _, line := range lines {
		f.agenda.at(line.at, func() { f.emit(h, file, line.text, line.kind.counters(&f.counts)...) })
	}
}
