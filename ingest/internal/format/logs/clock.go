package logs

import (
	"cmp"
	"time"
)

const (
	// zoneSlack is how far a line can seem to lie after its file's time because the zone is wrong.
	zoneSlack = 26 * time.Hour
	// continuous is the longest silence after which a line still takes the year of the one before.
	continuous = 45 * 24 * time.Hour
	meanYear   = 8766 * time.Hour
)

// clockState is what a file has shown of its time so far, in Unix milliseconds.
type clockState struct {
	First, Last int64 `json:",omitempty"`
	Latest      int64 `json:",omitempty"`
	Dated       bool  `json:",omitempty"` // some line stated its year
	Corrected   bool  `json:",omitempty"` // a later line has refuted the year guessed for First
}

// A clock turns stamps into times, and supplies the years that they lack.
type clock struct {
	*clockState
	zone     *time.Location
	fileTime time.Time
	opened   time.Time

	// Most lines fall in the same hour as the one before.
	hour      stamp
	hourAt    int64
	utcOffset int32
}

// date gives r the time that s says.
func (c *clock) date(r *Record, s *stamp) {
	hour := *s
	hour.minute, hour.second, hour.milli = 0, 0, 0
	if hour != c.hour {
		var at time.Time
		if s.year == 0 {
			at = c.guess(&hour)
		} else {
			at = c.in(s.year, &hour)
			c.dated(at)
		}
		_, east := at.Zone()
		c.hour, c.hourAt, c.utcOffset = hour, at.UnixMilli(), int32(east)
	}
	c.Last = c.hourAt + int64((s.minute*60+s.second)*1000+s.milli)
	c.First, c.Latest = cmp.Or(c.First, c.Last), max(c.Latest, c.Last)
	if r.Time, r.UTCOffset = c.Last, c.utcOffset; s.year == 0 {
		r.Traits |= Yearless
	}
}

func (c *clock) in(year int, s *stamp) time.Time {
	if s.zoned {
		return time.Date(year, time.Month(s.month), s.day, s.hour, 0, -s.east, 0, time.UTC)
	}
	return time.Date(year, time.Month(s.month), s.day, s.hour, 0, 0, 0, c.zone)
}

// dated checks the years guessed so far against the first line that states one.
func (c *clock) dated(stated time.Time) {
	if !c.Dated && c.First != 0 {
		c.correct(int(stated.Sub(time.UnixMilli(c.Last)).Round(meanYear) / meanYear))
	}
	c.Dated = true
}

// correct moves the times so far, once. The records that carry them are moved when they are interpreted.
func (c *clock) correct(years int) {
	if years != 0 && !c.Corrected {
		c.First, c.Last, c.Latest, c.Corrected = addYears(c.First, years), addYears(c.Last, years), addYears(c.Latest, years), true
	}
}

func addYears(at int64, years int) int64 {
	return time.UnixMilli(at).UTC().AddDate(years, 0, 0).UnixMilli()
}

// InYearOf moves a time whose year is a guess next to another, if some year puts it there.
func InYearOf(guessed, known int64) int64 {
	gap := time.Duration(known-guessed) * time.Millisecond
	if gap.Abs() < continuous {
		return guessed
	}
	if moved := addYears(guessed, int(gap.Round(meanYear)/meanYear)); max(moved-known, known-moved) < continuous.Milliseconds() {
		return moved
	}
	return guessed
}

// guess picks the year that puts s next to the line before. Without such a line, or after a leap in
// a log that states no year, it picks the last year that does not put s after the file's time.
func (c *clock) guess(s *stamp) time.Time {
	// A file that is being followed gets younger.
	latest := c.fileTime.Add(time.Since(c.opened) + zoneSlack)
	if c.Last != 0 {
		before := time.UnixMilli(c.Last)
		t := c.nearest(s, before)
		switch leap := t.Sub(before); {
		case leap.Abs() < continuous:
			if !c.Dated && !c.Corrected && t.After(latest) {
				c.correct(-1)
				return c.in(t.Year()-1, s)
			}
			return t
		case c.Dated && (!t.After(latest) || before.After(latest)):
			return t
		}
	}
	for year := latest.Year(); ; year-- {
		if t := c.in(year, s); !t.After(latest) && existsIn(year, s) {
			return t
		}
	}
}

func (c *clock) nearest(s *stamp, to time.Time) time.Time {
	best := c.in(to.Year(), s)
	for _, year := range []int{to.Year() - 1, to.Year() + 1} {
		if t := c.in(year, s); t.Sub(to).Abs() < best.Sub(to).Abs() {
			best = t
		}
	}
	return best
}

func existsIn(year int, s *stamp) bool {
	return time.Date(year, time.Month(s.month), s.day, 0, 0, 0, 0, time.UTC).Day() == s.day
}
