// Package logs turns the lines of a text log into clean records and into facts about the engine
// boots and pipeline runs in it. What a line means is written in rule files (see formats/); what the
// facts add up to is left to SQL.
package logs

// A Sink receives what a Parser reads. Its arguments, and the bytes in them, are valid only during
// the call. Times are Unix milliseconds, and 0 where unknown. Pass counts the rewinds so far: of two
// rows for the same place, the later pass is right.
type Sink interface {
	Record(*Record)
	Fact(*Fact)
	// Stats can repeat an offset, with a higher Revision and more readings.
	Stats(*Stats)
	// Extent replaces the earlier extents of its subject.
	Extent(*Extent)
}

// A Record is one logical line, without its wrappers and header.
type Record struct {
	Offset   int64
	Time     int64
	Carried  bool // Time is an earlier line's
	Level    Level
	Process  []byte
	PID      uint32
	Location []byte // file.py:123
	Message  []byte
	Boot     uint64
	Pass     uint8
	Partial  bool // the whole record follows, with the same Offset
}

// A Level is a record's severity; 0 is none.
type Level uint8

// The levels, in the order that the logs view names them.
const (
	Debug Level = iota + 1
	Info
	Warning
	Error
	Critical
)

// A Fact is one thing that a record said about a boot or a run, its subject.
type Fact struct {
	Record    *Record
	Ordinal   uint16 // tells apart the facts of a line
	Rule      string // file and line of the rule
	Subject   uint64
	OfRun     bool
	Kind      string
	Name      []byte
	Text      []byte
	Value     float64 // NaN if there is none
	Threshold float64 // likewise
	Step      uint32  // position of the run's stage or gate
	Evidence  []byte
	Settings  []byte // a JSON object of strings
}

// StatNames names the readings of Stats, in rule files and in the database.
var StatNames = [...]string{
	"engine_index", "prompt_tokens_per_s", "generation_tokens_per_s", "running", "waiting", "kv_usage_share",
	"prefix_hit_share", "new_tokens", "cached_tokens", "draft_acceptance_share", "draft_acceptance_length",
}

// Stats are the readings of an engine's periodic line, and of the lines that add to it.
type Stats struct {
	Offset   int64
	Boot     uint64
	Time     int64
	Rule     string `json:"-"`
	Pass     uint8
	Revision uint8
	Known    uint16 // bit i says that Values[i] was read
	Values   [len(StatNames)]float64
}

// An Extent is how far a boot or a run reaches in its log.
type Extent struct {
	Subject     uint64
	FirstTime   int64
	LastTime    int64
	LastStatsAt int64
	LastOffset  int64
	Pass        uint8
}

func (e *Extent) reach(offset, time int64) {
	e.LastOffset = max(e.LastOffset, offset)
	e.LastTime = max(e.LastTime, time)
	if e.FirstTime == 0 {
		e.FirstTime = time
	}
}
