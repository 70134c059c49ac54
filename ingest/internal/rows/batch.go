// Package rows gathers facts into ClickHouse's columns.
package rows

import (
	"slices"

	"github.com/tachograph/tacho/internal/store"
)

// Counts is what was read into a batch, stored before or not.
type Counts struct {
	Records map[string]int64 // by kind: start, heartbeat, log_line, benchmark, gpu_sample
	Rejects map[string]int64 // by the kind of reason
}

// AddRecords counts n records of a kind.
func (c *Counts) AddRecords(kind string, n int64) { add(&c.Records, kind, n) }

// Add counts everything in other.
func (c *Counts) Add(other Counts) {
	for kind, n := range other.Records {
		add(&c.Records, kind, n)
	}
	for kind, n := range other.Rejects {
		add(&c.Rejects, kind, n)
	}
}

// Totals sums over the kinds.
func (c Counts) Totals() (records, rejects int64) {
	for _, n := range c.Records {
		records += n
	}
	for _, n := range c.Rejects {
		rejects += n
	}
	return records, rejects
}

func add(counts *map[string]int64, kind string, n int64) {
	if n == 0 {
		return
	}
	if *counts == nil {
		*counts = map[string]int64{}
	}
	(*counts)[kind] += n
}

// Batch is rows for any tables, written together. Its zero value is ready. It
// copies what it is given, and is not safe for concurrent use.
type Batch struct {
	Usage     Usage
	Rejects   Rejects
	Sources   Sources
	Logs      Logs
	Documents Documents
	GPU       GPU
	Counts    Counts

	afterWrite []func()
}

// Steps returns the blocks in groups. Those of a group may be written at once,
// and each group must be stored before the next is begun: a view then never
// meets a row whose configuration is missing, and a mark never precedes its rows.
func (b *Batch) Steps() [][]store.Block {
	configs, records, marks := b.Usage.blocks()
	claims, origins := b.Sources.blocks()
	return [][]store.Block{
		slices.Concat(configs, claims),
		slices.Concat(records, b.Logs.Blocks(), b.Documents.Blocks(), b.GPU.Blocks(), b.Rejects.blocks()),
		slices.Concat(marks, origins),
	}
}

// Empty reports whether there is nothing to write or count.
func (b *Batch) Empty() bool {
	return len(b.Counts.Records) == 0 && len(b.Counts.Rejects) == 0 && b.Sources.empty() && b.Usage.Len() == 0 && b.GPU.Len() == 0
}

// AfterWrite registers a function for Written to call.
func (b *Batch) AfterWrite(f func()) { b.afterWrite = append(b.afterWrite, f) }

// Written tells the batch that all of it is stored.
func (b *Batch) Written() {
	for _, f := range b.afterWrite {
		f()
	}
	b.afterWrite = nil
}

// Reset empties the batch and keeps its buffers.
func (b *Batch) Reset() {
	b.Usage.reset()
	b.Logs.Reset()
	b.Documents.Reset()
	b.GPU.Reset()
	b.Rejects, b.Sources, b.Counts, b.afterWrite = Rejects{}, Sources{}, Counts{}, nil
}

func nonEmpty(block store.Block) []store.Block {
	if block.Rows() == 0 {
		return nil
	}
	return []store.Block{block}
}
