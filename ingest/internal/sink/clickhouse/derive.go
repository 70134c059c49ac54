package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tachograph/tacho/ingest/internal/format/logs"
	"github.com/tachograph/tacho/ingest/internal/identity"
	"github.com/tachograph/tacho/ingest/internal/sink/clickhouse/rows"
)

// fullRows is above what one batch of a file gives, so only the largest from agents, and reading stored lines back, insert early.
const fullRows = 32 << 20

// lateFormat is a pipeline that was recognised after lines that may be its own.
type lateFormat string

func (f lateFormat) Error() string { return "the log turned out to be of the pipeline " + string(f) }

// A derivation interprets one step of a log. A placement keeps the state at its end and a hash of the state at
// its start. While that start is the same, only new lines are read; else all are, under a new derivation id.
type derivation struct {
	*update
	step   *step
	before *placement // of the step before in its family
	alone  bool       // no other step needs its state

	next        placement
	interpreter *logs.Interpreter
	// record is the one being read, and stored what the table has of it, if that may stay.
	record *logs.Record
	stored logs.Fields
	target rows.Target
	silent bool // only the state is wanted
}

// run places the step and returns the state in which the next one begins.
func (d *derivation) run(ctx context.Context, where placement, input []byte) ([]byte, error) {
	s := d.step
	old := d.placement(s.Piece, s.Source)
	if d.next = where; old != nil {
		n := &d.next
		n.Derivation, n.Input, n.Rules, n.Length, n.TailEnd, n.State, n.Names, n.WrittenAt = old.Derivation, old.Input, old.Rules, old.Length, old.TailEnd, old.State, old.Names, old.WrittenAt
		if slices.Equal(n.Formats, old.Formats) {
			n.Formats = old.Formats
		}
	}
	d.next.FirstTime, d.next.Size = s.FirstTime, s.Length
	// Equal bytes of another owner, or with another first time, give other rows.
	hash := xxh3.Hash(fmt.Appendf(nil, "%s %d %s %s %d", input, s.skip, s.Stream.Owner, s.Stream.Run, s.FirstTime))
	if d.gaps[s.Source] = s.Gaps; len(s.Gaps) > 0 {
		hash = xxh3.Hash(fmt.Append(nil, hash, s.Gaps))
	}
	again := old == nil || d.reread[s.Piece] && !d.changedPlacements[old]
	if !again && old.State == "" {
		var err error
		if again, err = d.takeOver(ctx); err != nil {
			return nil, err
		} else if !again && d.next.State == "" {
			d.place(d.next)
			return nil, nil
		}
	} else if !again && (old.Input != hash || old.Length > s.Whole || d.outdated[s.Piece] && old.Rules != d.Logs.Rules.Hash) {
		var err error
		if again, err = d.canReadAgain(ctx); err != nil {
			return nil, err
		}
		// An edit must not lose what the rules of another folder have found.
		if again = again && (!d.editing || old.Rules == d.Logs.Rules.Hash || old.Length > s.Whole); !again && len(s.Gaps) > 0 {
			if d.next.State, err = logs.WithoutText(d.Logs, d.next.State); err != nil {
				return nil, err
			}
		}
	}
	if d.next.Input = hash; again {
		d.doubt(old)
		d.logRows.Again()
		n := &d.next
		n.Derivation = max(uint64(d.now.UnixNano()), n.Derivation, d.lastDerivation) + 1
		n.Rules, n.Length, n.TailEnd, n.State, n.Names, d.lastDerivation = d.Logs.Rules.Hash, s.skip, 0, string(input), nil, n.Derivation
	}
	if err := d.advance(ctx); err != nil {
		return nil, err
	}
	d.interpreter.NextFile(s.next)
	return d.interpreter.State(), nil
}

// doubt makes sure that a stored piece is derived again if this update fails. Lines are replaced in place,
// so they would keep its boots even if the piece's input returned to what it was.
func (u *update) doubt(p *placement) {
	if stored, ok := u.loaded[p]; ok {
		stored.Input, stored.Last, stored.WrittenAt = 0, false, stored.WrittenAt+1
		u.doubted = append(u.doubted, stored)
		delete(u.loaded, p)
	}
}

// canReadAgain is false if lines have expired. The piece's facts then stay as they are.
func (d *derivation) canReadAgain(ctx context.Context) (bool, error) {
	piece := d.step.Piece
	if c, _ := d.inMemory(piece, 0, d.step.Whole); c != nil && c.To >= d.step.Whole {
		return true, nil
	}
	if _, known := d.expired[piece]; !known {
		pieces := d.withOutdated(piece)
		incomplete, err := d.incomplete(ctx, pieces, false)
		if err != nil {
			return false, err
		}
		for _, piece := range pieces {
			d.expired[piece] = incomplete[piece]
		}
	}
	return !d.expired[piece], nil
}

// withOutdated adds the other pieces of this update that are about to need the same answer, so that one query serves all.
func (u *update) withOutdated(piece uint64) []uint64 {
	return append(slices.DeleteFunc(keys(u.copies), func(other uint64) bool { return other == piece || !u.outdated[other] }), piece)
}

// extend derives what a copy has gained, without a look at its stream, if its piece is the last of its log.
func (u *update) extend(ctx context.Context, c *identity.Copy) (done bool, err error) {
	p := u.placement(c.Piece, c.Piece)
	if p == nil || !p.Last || p.State == "" || p.Length > c.Whole || p.Length < u.storedTo[c.Piece] || p.Length-p.Skip < 1 {
		return false, nil
	}
	d := derivation{update: u, step: &step{Part: &identity.Part{Copy: *c, Source: c.Piece}, skip: p.Skip}, next: *p}
	d.next.Size = c.Length
	err = d.advance(ctx)
	if _, late := errors.AsType[lateFormat](err); late || errors.Is(err, errPaused) {
		return false, nil
	}
	return err == nil, err
}

// advance interprets the lines beyond the placement's length, and then the unfinished one, and stores the placement.
func (d *derivation) advance(ctx context.Context) (err error) {
	s, n := d.step, &d.next
	if d.interpreter, err = logs.NewInterpreter(d.Logs, []byte(n.State)); err != nil {
		return err
	}
	d.interpreter.FirstTime = n.FirstTime
	to, paused := s.Whole, false
	if c, _ := d.inMemory(s.Piece, n.Length, to); c != nil && c.More && c.To < to {
		to, paused = c.To, true
	}
	tailEnd := s.Length + int64(len(s.Rest.Text()))
	if paused || s.withoutTail || len(s.TailLines) == 0 {
		tailEnd = 0
	}
	grown := n.Length < to
	if s.Kept && (grown || tailEnd != n.TailEnd) {
		if d.interpreter.KeptIDs, err = d.keptIDs(ctx); err != nil {
			return err
		}
	}
	if grown {
		d.setTarget(0, to)
		if err := d.eachRecord(ctx, s.Piece, n.Length, to, func(r *logs.Record) error { return d.read(ctx, r) }); err != nil {
			return err
		}
		if earlier, ok := d.derived[s.Piece]; s.Source == s.Piece && ok {
			d.derived[s.Piece] = [2]int64{min(earlier[0], n.Length), max(earlier[1], to)}
		} else if s.Source == s.Piece {
			d.derived[s.Piece] = [2]int64{n.Length, to}
		}
		n.Length, n.State = to, string(d.interpreter.State())
	}
	// The state is saved before the unfinished line, because that is read again when it is whole.
	if tailEnd != 0 {
		d.silent = !grown && tailEnd == n.TailEnd
		d.setTarget(tailEnd, to)
		var r logs.Record
		for i, tail := 0, d.readTail(&s.Copy, s.Rest); i < tail.Len(); i++ {
			tail.Load(i, &r)
			r.Line = s.Lines + 1
			if err := d.read(ctx, &r); err != nil {
				return err
			}
		}
	}
	if s.Kept && s.Chain == 0 && tailEnd == 0 {
		n.TailEnd = s.Length // schema 5 kept an unfinished last line only as rows, which this goes on showing
	} else if grown || tailEnd != 0 || n.Derivation != 0 {
		n.TailEnd = tailEnd
	}
	if d.interpreter.Crowded {
		d.Log.Warn(fmt.Sprintf("a log has more than %d writers at once, so the boots of some are cut in two; give each server a file of its own", logs.MaxWriters), "path", s.Origin.Path)
	}
	if d.place(*n); paused {
		return errPaused
	}
	return nil
}

func (d *derivation) setTarget(tailEnd, length int64) {
	d.target = rows.Target{Source: d.next.Source, Derivation: d.next.Derivation, TailEnd: tailEnd, Length: length}
	d.logRows.SetTarget(d.target)
}

func (d *derivation) read(ctx context.Context, r *logs.Record) error {
	if d.step.Gaps.Has(r.Offset) {
		return nil
	}
	if d.record = r; r.StoredAt != 0 {
		d.stored = r.Fields
	}
	d.interpreter.Read(d, r)
	if late := d.interpreter.LateFormat; late != "" && !slices.Contains(d.next.Formats, late) {
		return lateFormat(late)
	}
	if d.logRows.Size() >= fullRows {
		return d.flushRows(ctx)
	}
	return nil
}

// Record implements logs.Sink. A stored line is written again only if its boot or time has changed.
func (d *derivation) Record(r *logs.Record) {
	if !d.silent && (r.StoredAt == 0 || r.Fields != d.stored || d.next.Source != d.next.Piece) {
		d.logRows.Line(r)
	}
}

// Fact implements logs.Sink.
func (d *derivation) Fact(f *logs.Fact) {
	if d.silent {
		return
	}
	if f.Kind == "begin" {
		d.addName(f.Subject)
	}
	d.logRows.Fact(f)
}

// Stats implements logs.Sink.
func (d *derivation) Stats(s *logs.Stats) {
	switch {
	case d.silent:
	case s.FilesAgo == 0:
		d.logRows.Stats(d.target, s, d.record)
	case d.before != nil:
		d.logRows.Stats(rows.Target{Source: d.before.Source, Derivation: d.before.Derivation}, s, d.record)
	}
}

// Extent implements logs.Sink.
func (d *derivation) Extent(e *logs.Extent) {
	if d.silent {
		return
	}
	if e.Name != e.Subject {
		d.addName(e.Name)
	}
	d.logRows.Extent(e)
}

func (d *derivation) addName(name uint64) {
	if names := d.next.Names; len(names) == 0 || names[len(names)-1] != name && !slices.Contains(names, name) {
		d.next.Names = append(slices.Clip(names), name)
	}
}

// storeUnplacedLines stores the new lines that no log shows, because a later piece may change that.
func (u *update) storeUnplacedLines(ctx context.Context) error {
	for piece, chunks := range u.chunks {
		from, to := u.storedTo[piece], int64(0)
		for _, c := range chunks {
			if to = max(to, c.To); c.Reading.Piece != c.earlier {
				from = max(from, c.From)
			}
		}
		derived, gaps := u.derived[piece], identity.SharedGaps(u.copies[piece])
		for _, stretch := range [][2]int64{{from, min(derived[0], to)}, {max(derived[1], from), to}} {
			if stretch[0] >= stretch[1] {
				continue
			}
			interpreter, err := logs.NewInterpreter(u.Logs, logs.FirstState(nil, false))
			if err != nil {
				return err
			}
			u.logRows.SetTarget(rows.Target{Source: piece})
			err = u.eachRecord(ctx, piece, stretch[0], stretch[1], func(r *logs.Record) error {
				if !gaps.Has(r.Offset) {
					interpreter.Read(linesOnly{&u.logRows}, r)
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

type linesOnly struct{ rows *rows.Logs }

func (l linesOnly) Record(r *logs.Record) { l.rows.Line(r) }
func (linesOnly) Fact(*logs.Fact)         {}
func (linesOnly) Stats(*logs.Stats)       {}
func (linesOnly) Extent(*logs.Extent)     {}
