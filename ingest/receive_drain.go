package ingest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"time"

	"github.com/tachograph/tacho/ingest/internal/input/spool"
	"github.com/tachograph/tacho/ingest/internal/rows"
	"github.com/tachograph/tacho/ingest/internal/stream"
)

// drainEvery gathers posts into one insert, because each insert makes a part that has to be merged.
const drainEvery = 500 * time.Millisecond

// drainUntil moves spooled records to ClickHouse until stop is closed and the spool is empty.
func (r *receiver) drainUntil(ctx context.Context, stop <-chan struct{}) error {
	var batch rows.Batch
	for stopping := false; !stopping; {
		select {
		case <-time.After(drainEvery):
		case <-stop:
			stopping = true
			r.spool.Close()
		case <-ctx.Done():
			return ctx.Err()
		}
		for more := true; more; more = r.spool.Waiting() > 0 {
			segment, ok := r.spool.Oldest()
			if !ok {
				break
			}
			if err := r.store(ctx, segment, &batch); ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil {
				r.refusalWarnings.Do(func() { r.in.log.Error("cannot empty the spool; trying again", "error", err) })
				break
			}
			if err := r.spool.RemoveOldest(); err != nil {
				r.in.log.Warn("cannot remove a spool file; its records are stored", "error", err)
			}
		}
	}
	return nil
}

func (r *receiver) store(ctx context.Context, segment spool.Segment, batch *rows.Batch) error {
	posts, damaged, err := segment.Read()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	write := func() error {
		defer batch.Reset()
		r.in.warnOfRejects(batch)
		return r.in.writer.Write(ctx, batch)
	}
	for _, post := range posts {
		header, body, _ := bytes.Cut(post, []byte{'\n'})
		var origin rows.Origin
		if json.Unmarshal(header, &origin) != nil {
			damaged += len(post)
			continue
		}
		err := feedUsage(ctx, r.in.streams, origin, batch, body, func() error {
			if batch.Usage.Len() < batchUsageRecords && batch.Usage.Configs() < batchConfigs {
				return nil
			}
			return write()
		})
		if err != nil {
			return err
		}
	}
	if damaged > 0 {
		r.in.log.Error("part of a spool file is damaged, and its records are lost; the rest are stored", "path", segment.Path(), "bytes", damaged)
	}
	return write()
}

// feedUsage reads a whole body as usage records, and calls fed after each window.
func feedUsage(ctx context.Context, streams *stream.Config, origin rows.Origin, batch *rows.Batch, body []byte, fed func() error) error {
	s, err := streams.Open(stream.Source{Origin: origin, Kind: stream.KindUsage}, nil)
	for size, end := windowSize, stream.More; err == nil && end != stream.Final; {
		before := s.Offset()
		data := body[before:]
		if len(data) > size {
			data = data[:size]
		} else {
			end = stream.Final
		}
		err = errors.Join(s.Feed(ctx, batch, data, end), fed())
		if s.Offset() == before {
			size *= 2
		}
	}
	return err
}
