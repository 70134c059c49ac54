package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tachograph/tacho/ingest/internal/edit"
	"github.com/tachograph/tacho/ingest/internal/format/logs"
	"github.com/tachograph/tacho/ingest/internal/identity"
	"github.com/tachograph/tacho/ingest/internal/pipeline"
	"github.com/tachograph/tacho/ingest/internal/sink/clickhouse/rows"
	"github.com/tachograph/tacho/ingest/internal/source"
	"github.com/tachograph/tacho/internal/store"
)

// An update brings some logs up to date, with or without new chunks. Nothing that it derives
// is visible before its last insert, and it can be repeated after a failure at any point.
type update struct {
	*Sink
	now time.Time
	// standing is the edits as it began, and editing says that it carries one out. gaps are those of each source that it has derived.
	standing *edit.Standing
	editing  bool
	gaps     map[uint64]identity.Gaps

	// What is stored, as changed so far. Both are by piece.
	copies     map[uint64][]*identity.Copy
	placements map[uint64][]*placement

	records *logs.Records
	chunks  map[uint64][]*chunk // by piece
	// derived is the stretch of each piece that this update has interpreted, and so stored.
	derived        map[uint64][2]int64
	lastDerivation uint64
	// storedTo is how far each piece's lines were stored before.
	storedTo map[uint64]int64
	// storedRecords is how many records each piece should have in the table.
	storedRecords map[uint64]int64
	// reread are the pieces whose chunks replace what is stored, and outdated those to be derived again from their lines.
	reread, outdated map[uint64]bool
	forced           bool

	// What has been asked about each piece: whether it has lost lines, and what schema 5 found in it.
	expired       map[uint64]bool
	oldSubjectsOf map[uint64][]*oldSubject

	changedCopies     map[*identity.Copy]bool
	changedPlacements map[*placement]bool
	// loaded are the placements as they are stored, and doubted those of them whose lines are about to change.
	loaded      map[*placement]placement
	doubted     []placement
	heldBatches int
	// unconfirmed wait for the inserts of lines that this update builds on.
	unconfirmed []func() error
}

func (s *Sink) newUpdate() *update {
	if s.unsettled == nil {
		s.unsettled, s.captured, s.storing = map[uint64]bool{}, map[uint64]capture{}, map[uint64]func() error{}
	}
	u := &update{
		Sink: s, now: time.Now(), copies: map[uint64][]*identity.Copy{}, placements: map[uint64][]*placement{},
		chunks: map[uint64][]*chunk{}, derived: map[uint64][2]int64{}, storedTo: map[uint64]int64{}, storedRecords: map[uint64]int64{},
		reread: map[uint64]bool{}, outdated: map[uint64]bool{}, expired: map[uint64]bool{}, oldSubjectsOf: map[uint64][]*oldSubject{},
		standing: s.edits.Load(), gaps: map[uint64]identity.Gaps{},
		changedCopies: map[*identity.Copy]bool{}, changedPlacements: map[*placement]bool{}, loaded: map[*placement]placement{},
	}
	if h := s.held; h == nil || h.standing != u.standing {
		s.logRows.Reset()
	} else {
		u.placements, u.loaded, u.heldBatches = h.placements, h.loaded, h.heldBatches
		u.changedCopies, u.changedPlacements, u.unconfirmed = h.changedCopies, h.changedPlacements, h.unconfirmed
		for _, copies := range h.copies {
			for _, c := range copies {
				u.copies[c.Piece] = append(u.copies[c.Piece], c)
				u.countCopy(c)
			}
		}
	}
	s.held = nil
	s.logRows.Begin(u.now)
	return u
}

func keys[V any](m map[uint64]V) []uint64 { return slices.Sorted(maps.Keys(m)) }

func (s *Sink) writeLogs(ctx context.Context, batch *pipeline.Batch) error {
	if len(batch.Logs) == 0 {
		return nil
	}
	if !s.rulesStored.Load() {
		if _, err := s.StoreRules(ctx); err != nil {
			return err
		}
	}
	s.logsTurn.Lock()
	defer s.logsTurn.Unlock()
	chunks, claims, err := s.identify(ctx, batch.Logs)
	if err != nil {
		return err
	}
	kept, err := s.withoutPurged(ctx, chunks)
	if err != nil {
		return err
	}
	notePurgedLines(notesOf(ctx), batch, chunks)
	u := s.newUpdate()
	u.records = &batch.Records
	u.takeUnconfirmed(chunks)
	streams, err := u.addChunks(ctx, kept)
	if err == nil {
		err = u.arrange(ctx, streams)
	}
	if err == nil {
		err = u.storeUnplacedLines(ctx)
	}
	if err != nil {
		return err
	}
	if c := chunks[0]; len(chunks) == 1 && len(kept) == 1 && len(streams) == 0 && c.MidLine && !c.LogChunk.Piece.Followed && !s.Reparse && u.heldBatches < maxHeld {
		s.readings[c.LogState.Reading] = position{c.earlier, c.EndLine(), len(claims) > 0}
		return u.hold(ctx, c.LogState.Reading, claims)
	}
	type movedReading struct {
		Reading uint64 `ch:"reading_id"`
		Piece   uint64 `ch:"source_id"`
		MovedAt int64  `ch:"moved_at"`
	}
	var moved []movedReading
	for _, c := range chunks {
		if c.Reading.Piece != c.earlier {
			moved = append(moved, movedReading{c.LogState.Reading, c.Reading.Piece, u.now.UnixNano()})
		}
	}
	if err := u.commit(ctx, rows.Of("source_claims", claims)); err != nil {
		return err
	}
	// Until this is stored, a reading that starts again from its checkpoint finds the same piece again.
	if err := s.insert(ctx, rows.Of("log_readings", moved)); err != nil {
		return err
	}
	for _, c := range chunks {
		s.readings[c.LogState.Reading] = position{piece: c.Reading.Piece, line: c.EndLine()}
	}
	for _, stream := range streams {
		s.unsettled[stream] = true
	}
	return nil
}

// addChunks notes the chunks in their copies, and derives those that only add to the end
// of a log. It returns the streams of the others.
func (u *update) addChunks(ctx context.Context, chunks []*chunk) ([]uint64, error) {
	involved := map[uint64]bool{}
	for _, c := range chunks {
		u.chunks[c.Reading.Piece], involved[c.Reading.Piece] = append(u.chunks[c.Reading.Piece], c), true
		for left := range c.Left {
			involved[left] = true
		}
	}
	maps.DeleteFunc(involved, func(piece uint64, _ bool) bool { return u.copies[piece] != nil })
	if _, err := u.load(ctx, "copies of pieces", keys(involved)); err != nil {
		return nil, err
	}
	if err := u.findRereads(ctx); err != nil {
		return nil, err
	}
	streams, err := u.retireReplaced(ctx, chunks)
	if err != nil {
		return nil, err
	}
	for _, c := range chunks {
		if piece := c.Reading.Piece; c.From > u.storedTo[piece] && piece != c.earlier {
			if err := u.confirmLines(); err != nil {
				return nil, err
			}
			if err := u.move(ctx, c); err != nil {
				return nil, err
			}
		}
		own, onlyLonger := u.note(c)
		if onlyLonger && len(u.copies[own.Piece]) == 1 && len(own.Gaps) == 0 && !u.reread[own.Piece] {
			if done, err := u.extend(ctx, own); err != nil {
				return nil, err
			} else if done {
				continue
			}
		}
		streams[own.StreamID] = true
	}
	return keys(streams), nil
}

// findRereads marks the stored pieces that are being read from their start, and that reading can mend.
func (u *update) findRereads(ctx context.Context) error {
	var unchanged []uint64
	for piece, chunks := range u.chunks {
		fromStart := func(c *chunk) bool { return c.From == 0 && (c.More || c.To >= u.storedTo[piece]) }
		otherRules := func(p *placement) bool { return p.Rules != u.Logs.Rules.Hash }
		switch {
		case u.storedTo[piece] == 0 && len(u.placements[piece]) == 0 || !slices.ContainsFunc(chunks, fromStart):
		case u.Reparse, u.Logs.Rules.Folder != "" && slices.ContainsFunc(u.placements[piece], otherRules):
			u.reread[piece] = true
		default:
			unchanged = append(unchanged, piece)
		}
	}
	incomplete, err := u.incomplete(ctx, unchanged, !u.Logs.MatchedOnly)
	maps.Copy(u.reread, incomplete)
	return err
}

// note records a chunk in the copy at its origin. It reports whether that has only grown, which moves nothing in its stream.
func (u *update) note(c *chunk) (own *identity.Copy, onlyLonger bool) {
	piece, clock := c.Reading.Piece, c.Reader.Clock
	for _, other := range u.copies[piece] {
		if other.OriginID == c.blank.OriginID {
			own = other
		}
	}
	if own == nil {
		own = new(*c.blank)
		own.Stream = own.Origin.Stream()
		u.copies[piece] = append(u.copies[piece], own)
	}
	u.doubtOldEnd(own, c)
	before, read := *own, c.LogChunk.Piece
	own.StreamID, own.Retired, own.Age = own.Stream.ID, false, max(own.Age, source.Age(read.File))
	if read.Shipped != nil {
		own.Sequence, own.Age = read.Shipped.Sequence, uint64(math.MaxInt64-read.Shipped.Start)
	}
	if c.Length > own.Length || c.Length == own.Length && (u.reread[piece] || own.Chain == 0) {
		own.Root, own.Length, own.Whole, own.Lines, own.Records, own.Chain = c.Root, c.Length, c.To, int64(c.EndLine()), c.Reader.Records, c.Chain
		own.Hole, own.TailOffsets, own.TailLines = c.Hole, c.Tail.Offsets, c.Tail.Lines
		own.Modified, own.SeenAt, own.Followed = read.Modified.UnixNano(), u.now.UnixNano(), read.Followed
		own.LastTime, own.Dated, own.UTCOffset = cmp.Or(clock.Latest, own.LastTime), clock.Dated, c.UTCOffset
		if own.FirstTime == 0 || clock.Corrected {
			own.FirstTime = clock.First
		}
		own.FirstWrapped = cmp.Or(own.FirstWrapped, c.Reader.FirstWrapped)
	}
	if u.Reparse && c.From == 0 {
		own.FirstTime = clock.First
	}
	if own.Head == "" {
		own.Head, own.HeadEnd = c.Head.Text(), c.HeadEnd
	}
	own.DropPurgedText()
	if own.SeenAt != before.SeenAt || own.Age != before.Age || own.FirstTime != before.FirstTime || before.Retired {
		u.changeCopy(own)
	}
	if own.FirstWrapped != 0 && own.Length > before.Length {
		u.noteCapture(own, before.LastTime)
	}
	// What this stream seemed to hold of the pieces that it only began like was the start of this one.
	for left, agreed := range c.Left {
		for _, other := range u.copies[left] {
			if other.StreamID == own.StreamID && other.Lines <= int64(agreed) && other.Lines > 0 && !other.Retired {
				other.Retired = true
				u.changeCopy(other)
			}
		}
	}
	return own, len(c.Left) == 0 && !before.Retired && before.Lines > 0 && own.FirstTime == before.FirstTime && own.Age == before.Age
}

func (u *update) changeCopy(c *identity.Copy) {
	c.Revise()
	u.changedCopies[c] = true
}

// commit stores the rows, then the copies and placements that show them, and then their mark.
func (u *update) commit(ctx context.Context, with ...store.Block) error {
	origins := originSet{}
	for c := range u.changedCopies {
		origins.addCopy(c)
	}
	for p := range u.changedPlacements {
		for _, c := range u.copies[p.Piece] {
			origins.addCopy(c)
		}
	}
	intent, made := u.logMarks()
	with = append(with, marksBlock(intent...))
	if err := together(func() error { return u.addOrigins(ctx, origins) }, func() error { return u.flushRows(ctx, with...) }); err != nil {
		return err
	}
	if err := u.dropReparsedLines(ctx); err != nil {
		return err
	}
	err := u.insert(ctx, rows.Of("source_copies", slices.Collect(maps.Keys(u.changedCopies))), rows.Of("stream_pieces", slices.Collect(maps.Keys(u.changedPlacements))))
	if err != nil {
		return err
	}
	return u.insert(ctx, marksBlock(made...))
}

func (u *update) flushRows(ctx context.Context, with ...store.Block) error {
	defer u.logRows.Reset()
	if err := u.confirmLines(); err != nil {
		return err
	}
	if err := u.insert(ctx, rows.Of("stream_pieces", u.doubted)); err != nil {
		return err
	}
	u.doubted = nil
	return u.insert(ctx, append(u.logRows.Blocks(), with...)...)
}

// dropReparsedLines removes the records that the rules or the zone of an earlier reading cut differently.
func (u *update) dropReparsedLines(ctx context.Context) error {
	if !u.Reparse {
		return nil
	}
	var ranges []string
	for piece, chunks := range u.chunks {
		for _, c := range chunks {
			for _, p := range u.placements[piece] {
				if p.Source == piece && u.changedPlacements[p] && p.Length == c.To && p.Rules == u.Logs.Rules.Hash && p.Skip == 0 {
					ranges = append(ranges, fmt.Sprintf("source_id = %d AND offset >= %d AND offset < %d", piece, c.From, c.To))
				}
			}
		}
	}
	_, omitted, whole := u.logRows.LineVersions()
	return u.deleteAny(ctx, "log_lines", ranges, fmt.Sprintf("tail_end = 0 AND version < if(version >= %d, %d, %d)", rows.WholeLine, whole, omitted))
}
