package clickhouse

import (
	"context"
	_ "embed"
	"fmt"
	"slices"

	"github.com/tachograph/tacho/ingest/internal/format/logs"
	"github.com/tachograph/tacho/ingest/internal/identity"
	"github.com/tachograph/tacho/ingest/internal/sink/clickhouse/rows"
	"github.com/tachograph/tacho/ingest/internal/source"
	"github.com/tachograph/tacho/internal/derive"
	"github.com/tachograph/tacho/internal/sqlfile"
	"github.com/tachograph/tacho/internal/store"
)

// Schema 5 knew no streams. upgrade.sql makes each of its logs a log of one piece, with facts and no
// interpreter's state. Such a piece stays as it is until it grows or another joins it, and keeps its ids even then.

//go:embed upgrade.sql
var upgradeFile string

// Upgrade converts and joins what schema 5 stored, if any of it waits. It can be interrupted and run again.
// It also joins the streams of a backup, which leaves a row in the same place.
func (s *Sink) Upgrade(ctx context.Context) error {
	var waiting uint64
	if err := s.DB.Scan(ctx, statement("waiting for an upgrade"), &waiting); err != nil || waiting == 0 {
		return err
	}
	s.Log.Info("joining the stored logs that are rotations of each other; this is done once")
	err := s.DB.OnEachShard(ctx, func(ctx context.Context, shard *store.DB) error {
		for _, step := range sqlfile.List(upgradeFile) {
			if err := shard.Exec(ctx, step.SQL); err != nil {
				return fmt.Errorf("upgrade the %s: %w", step.Name, err)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for {
		copies, err := selectAll[identity.Copy](ctx, s, "copies without a stream")
		if err == nil {
			err = s.describe(ctx, copies)
		}
		if err != nil {
			return err
		} else if len(copies) == 0 {
			break
		}
		for _, c := range copies {
			adopt(c)
			c.Revise()
		}
		if err := s.insert(ctx, rows.Of("source_copies", copies)); err != nil {
			return err
		}
	}
	// A backup may have brought back what has been purged, or an edit of what was here.
	edits, err := s.readEdits(ctx)
	if err == nil {
		err = s.Editor().Repeat(ctx, edits.Since(nil)...)
	}
	if err != nil {
		return err
	}
	s.edits.readAt.Store(0)
	joined, err := selectAll[idPair](ctx, s, "streams with several copies")
	if err == nil {
		_, err = s.rearrange(ctx, joined, false)
	}
	if err == nil {
		err = s.exec(ctx, "forget that rules were applied")
	}
	if err != nil {
		return err
	}
	if err := derive.AskForRebuild(ctx, s.DB); err != nil {
		return err
	}
	return s.DB.OnEachShard(ctx, func(ctx context.Context, shard *store.DB) error { return shard.Exec(ctx, statement("end upgrade")) })
}

func adopt(c *identity.Copy) { c.StreamID, c.Age = c.Stream.ID, source.Age(c.Origin.Path) }

// findKept starts a reading in the piece that schema 5 stored from the same place, if their lines agree.
// Schema 5 also parted two logs at an unfinished line, so the claims of the root may not lead there.
func (s *Sink) findKept(ctx context.Context, chunks []*chunk) error {
	starting, roots := map[uint64][]*chunk{}, map[uint64]bool{}
	for _, c := range chunks {
		if c.Reading.FirstLine == 0 && len(c.Reading.Chains) > 0 && c.LogChunk.Piece.Shipped == nil {
			origin := c.LogChunk.Piece.Origin.Stored().ID()
			starting[origin], roots[c.Root] = append(starting[origin], c), true
		}
	}
	kept, err := selectByID[idPair](ctx, s, "kept pieces", keys(starting))
	if err != nil {
		return err
	}
	var firstLines []*identity.Reading
	candidates := map[uint64][]*chunk{}
	for _, k := range kept {
		if !roots[k.Value] {
			firstLines, candidates[k.Value] = append(firstLines, &identity.Reading{Piece: k.Value, Chains: []uint64{0}}), append(candidates[k.Value], starting[k.ID]...)
		}
	}
	claims, err := ledger{Sink: s}.Claims(ctx, firstLines)
	for _, claim := range claims {
		for _, c := range candidates[claim.Piece] {
			if c.Agrees(claim) {
				c.Reading.Piece = claim.Piece
			}
		}
	}
	return err
}

// doubtOldEnd has a piece of schema 5 derived again when it first grows, if that was done before from its stored
// lines. The last of those may have been unfinished.
func (u *update) doubtOldEnd(own *identity.Copy, c *chunk) {
	if p := u.placement(own.Piece, own.Piece); p != nil && own.Kept && own.Chain == 0 && p.Derivation != 0 && c.From < p.Length && c.To > p.Length {
		p.Input, p.Last = 0, false
	}
}

// oldSubject is a boot or a run as schema 5 stored it.
type oldSubject struct {
	Piece       uint64   `ch:"source_id"`
	ID          uint64   `ch:"subject_id"`
	Format      string   `ch:"format"`
	OfRun       bool     `ch:"of_run"`
	Offset      int64    `ch:"first_offset"`
	LastOffset  int64    `ch:"last_offset"`
	FirstTime   int64    `ch:"first_time"`
	LastTime    int64    `ch:"last_time"`
	LastStatsAt int64    `ch:"last_stats_at"`
	Events      []string `ch:"events"`
	Causes      []string `ch:"causes"`
}

func (d *derivation) oldSubjects(ctx context.Context) ([]*oldSubject, error) {
	if _, known := d.oldSubjectsOf[d.step.Piece]; !known {
		pieces := d.withOutdated(d.step.Piece)
		subjects, err := selectByID[oldSubject](ctx, d.Sink, "schema 5 subjects", pieces)
		if err != nil {
			return nil, err
		}
		for _, piece := range pieces {
			d.oldSubjectsOf[piece] = nil
		}
		for _, s := range subjects {
			d.oldSubjectsOf[s.Piece] = append(d.oldSubjectsOf[s.Piece], s)
		}
	}
	return d.oldSubjectsOf[d.step.Piece], nil
}

func (d *derivation) keptIDs(ctx context.Context) (map[logs.Beginning]uint64, error) {
	subjects, err := d.oldSubjects(ctx)
	ids := map[logs.Beginning]uint64{}
	for _, s := range subjects {
		ids[logs.Beginning{Offset: s.Offset, Format: s.Format}] = s.ID
	}
	return ids, err
}

// takeOver gives a piece of schema 5 a state to go on from, or says to derive it again. It does neither if nothing needs it.
func (d *derivation) takeOver(ctx context.Context) (again bool, err error) {
	s, n := d.step, &d.next
	for _, c := range d.chunks[s.Piece] {
		if c.Inherited != nil && c.From <= n.Length && d.before == nil {
			n.State, n.Length = string(c.Inherited), c.From
			return false, nil
		}
	}
	if d.alone && s.Length <= n.Length && !d.outdated[s.Piece] {
		return false, nil
	}
	subjects, err := d.oldSubjects(ctx)
	if err != nil {
		return false, err
	}
	// Its lines do not name their writers, and a user's rules that read them may not be at hand.
	c, _ := d.inMemory(s.Piece, 0, s.Whole)
	faithful := true
	for i, subject := range subjects {
		unknown := slices.ContainsFunc(append(subject.Causes, subject.Format), func(name string) bool { return !d.Logs.Rules.Knows(name) })
		interleaved := i > 0 && !subject.OfRun && !subjects[i-1].OfRun && subjects[i-1].LastOffset > subject.Offset
		faithful = faithful && !interleaved && (!unknown || d.forced)
	}
	if faithful || c != nil && c.To >= s.Whole && s.Length > n.Length {
		if again, err = d.canReadAgain(ctx); again || err != nil {
			return again, err
		}
	}
	if d.alone && s.Length <= n.Length {
		return false, nil
	}
	n.State = string(logs.FirstState(nil, false))
	for _, b := range subjects {
		if !b.OfRun {
			extent := logs.Extent{Subject: b.ID, Name: b.ID, FirstTime: b.FirstTime, LastTime: b.LastTime, LastStatsAt: b.LastStatsAt, LastOffset: b.LastOffset}
			n.State = string(logs.StateAfter(b.Format, extent, b.Events, len(b.Causes) > 0 || slices.Contains(b.Events, "stop")))
		}
	}
	for _, c := range d.chunks[s.Piece] {
		if c.Inherited != nil && c.From <= n.Length {
			n.State, n.Length = string(c.Inherited), c.From
		}
	}
	return false, nil
}
