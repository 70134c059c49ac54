package derive

import (
	"log/slog"
	"time"
)

// progress says how far a long refresh has got.
type progress struct {
	log      *slog.Logger
	said     time.Time
	logsLeft uint64 // for later rounds
}

func (p *progress) say(step string, done, total int) {
	if done == 0 || time.Since(p.said) < progressEvery {
		return
	}
	p.said = time.Now()
	figures := []any{"done", done, "of", total}
	if p.logsLeft > 0 {
		figures = append(figures, "more_logs", p.logsLeft)
	}
	p.log.Info("deriving the "+step, figures...)
}
