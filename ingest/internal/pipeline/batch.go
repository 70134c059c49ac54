package pipeline

import (
	"github.com/tachograph/tacho/ingest/internal/format/bench"
	"github.com/tachograph/tacho/ingest/internal/format/gpu"
	"github.com/tachograph/tacho/ingest/internal/format/logs"
	"github.com/tachograph/tacho/ingest/internal/format/scheduler"
	"github.com/tachograph/tacho/ingest/internal/format/usage"
	"github.com/tachograph/tacho/ingest/internal/source"
)

// fullBatch is as large as the memory target allows, because each insert makes a part that has to be merged.
const fullBatch = 18 << 20

// fullForwardedBatch keeps an agent small, and its compressed requests under the 1 MB that proxies often allow.
const fullForwardedBatch = 2 << 20

// fullGatheredBatch holds a second of 200,000 lines.
const fullGatheredBatch = 54 << 20

// A Batch is what a Pipeline has read and not yet written.
type Batch struct {
	// Origins are those of its rows, by their keys.
	Origins map[string]source.Origin

	Usage      usage.Batch
	UsageLines []int64 // of each entry, under Config.Numbered
	Samples    []Sample
	Scrapes    []Scrape
	Documents  []Document
	Jobs       []scheduler.Report
	JobLines   []int64 // of each job, under Config.Numbered
	Logs       []*LogChunk
	Records    logs.Records // of all the Logs
	Rejects    []Reject
	Counts     Counts

	readings   map[uint64]*LogChunk
	lines      int // of Logs, blank ones too
	otherBytes int // of the text behind Samples, Scrapes, Documents and Logs
}

// A Sample is one GPU's readings.
type Sample struct {
	gpu.Sample
	Origin string
	Line   int64
}

// A Document is a file of benchmark plans or results.
type Document struct {
	ID            uint64 // a hash of all of it
	Origin        source.Origin
	Length, Lines int64
	Objects       []Object
	// Unfinished says that more of its objects follow. Those so far count only once the last part is stored.
	Unfinished bool
}

// An Object is one plan or result.
type Object struct {
	bench.Document
	Offset, Line int64
}

func (b *Batch) addOrigin(key string, origin source.Origin) {
	if b.Origins == nil {
		b.Origins, b.readings = map[string]source.Origin{}, map[uint64]*LogChunk{}
	}
	b.Origins[key] = origin
}

// size is about the memory that the batch takes, with what a sink needs to encode it.
func (b *Batch) size() int {
	const logChunk, logLine = 2 << 10, 24
	return b.Usage.Size() + b.Records.Size()*3/2 + len(b.Logs)*logChunk + b.lines*logLine + b.otherBytes
}

func (b *Batch) empty() bool { return b.size() == 0 && len(b.Counts.Rejects) == 0 }

func (b *Batch) reset(stored bool) {
	b.Usage.Reset(stored)
	b.Records.Reset()
	b.lines = 0
	b.Origins, b.readings, b.Jobs, b.JobLines, b.Scrapes = nil, nil, nil, nil, nil
	b.UsageLines, b.Samples, b.Documents, b.Logs, b.Rejects, b.Counts, b.otherBytes = nil, nil, nil, nil, nil, Counts{}, 0
}

// The keys of Counts.
var (
	RecordKinds = []string{"start", "heartbeat", "log_line", "benchmark", "gpu_sample", "job", "scrape"}
	RejectKinds = []string{"not_json", "future", "invalid_json", "bad_field", "too_long", "too_deep"}
)

// Counts is what was read, stored before or not.
type Counts struct {
	Records map[string]int64
	Rejects map[string]int64
}

// Add counts everything in other.
func (c *Counts) Add(other Counts) {
	for kind, n := range other.Records {
		count(&c.Records, kind, n)
	}
	for kind, n := range other.Rejects {
		count(&c.Rejects, kind, n)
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

func count(counts *map[string]int64, kind string, n int64) {
	if n == 0 {
		return
	}
	if *counts == nil {
		*counts = map[string]int64{}
	}
	(*counts)[kind] += n
}
