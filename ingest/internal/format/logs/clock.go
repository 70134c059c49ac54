package logs

import "time"

const (
	// zoneSlack is how far a line can seem to lie after its file's time because the zone is wrong.
	zoneSlack = 26 * time.Hour
	// continuous is the longest silence after which a line still takes the year of the one before.
	continuous = 45 * 24 * time.Hour
)

// clockState is what a log has shown of its time so far, in Unix milliseconds.
type clockState struct {
	Last       int64 `json:",omitempty"` // the last time read
	Dated      bool  `json:",omitempty"` // some line stated its year
	FirstGuess int64 `json:",omitempty"` // the first time whose year came from the file's time
	Start      int64 `json:",omitempty"` // where the log starts, once later lines have refuted FirstGuess
}

// A clock turns stamps into times, and supplies the years that they lack.
type clock struct {
	clockState
	zone     *time.Location
	fileTime time.Time
	opened   time.Time
	refuted  bool // the years guessed so far are wrong, and Start says what is right

	// Most lines fall in the same hour as the one before.
	hour   stamp
	hourAt int64
}

func (c *clock) resolve(s *stamp) int64 {
	hour := *s
	hour.minute, hour.second, hour.milli = 0, 0, 0
	if hour != c.hour {
		c.hour = hour
		if s.year == 0 {
			c.hourAt = c.guess(&hour).UnixMilli()
		} else {
			c.hourAt = c.in(s.year, &hour).UnixMilli()
			c.dated(time.UnixMilli(c.hourAt))
		}
	}
	c.Last = c.hourAt + int64((s.minute*60+s.second)*1000+s.milli)
	return c.Last
}

func (c *clock) in(year int, s *stamp) time.Time {
	if s.zoned {
		return time.Date(year, time.Month(s.month), s.day, s.hour, 0, -s.east, 0, time.UTC)
	}
	return time.Date(year, time.Month(s.month), s.day, s.hour, 0, 0, 0, c.zone)
}

// dated checks the years guessed so far against the first line that states one.
func (c *clock) dated(stated time.Time) {
	if !c.Dated && c.FirstGuess != 0 {
		const year = 8766 * time.Hour
		c.refute(int(stated.Sub(time.UnixMilli(c.Last)).Round(year) / year))
	}
	c.Dated = true
}

func (c *clock) refute(byYears int) {
	if byYears != 0 && c.Start == 0 {
		c.Start, c.refuted = time.UnixMilli(c.FirstGuess).AddDate(byYears, 0, 0).UnixMilli(), true
	}
}

// guess picks the year that puts s next to the line before. Without such a line, or after a leap in
// a log that states no year, it picks the last year that does not put s after the file's time.
func (c *clock) guess(s *stamp) time.Time {
	// A file that is being followed gets younger.
	latest := c.fileTime.Add(time.Since(c.opened) + zoneSlack)
	reference := c.Last
	if reference == 0 {
		reference = c.Start
	}
	if reference != 0 {
		before := time.UnixMilli(reference)
		t := c.nearest(s, before)
		switch leap := t.Sub(before); {
		case leap.Abs() < continuous:
			if !c.Dated && t.After(latest) {
				c.refute(-1)
			}
			return t
		case c.Dated && (!t.After(latest) || before.After(latest)):
			return t
		}
	}
	for year := latest.Year(); ; year-- {
		if t := c.in(year, s); !t.After(latest) && existsIn(year, s) {
			if c.FirstGuess == 0 {
				c.FirstGuess = t.UnixMilli()
			}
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

// rewind forgets the position in the log and keeps what is known of its year.
func (c *clock) rewind() {
	c.clockState, c.hour, c.refuted = clockState{Dated: c.Dated && c.Start != 0, Start: c.Start}, stamp{}, false
}
