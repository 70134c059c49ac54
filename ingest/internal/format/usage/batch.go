package usage

import (
	"encoding/json"
	"maps"
)

const (
	maxKeptShapes  = 100_000
	maxKeptConfigs = 10_000
)

// An Entry is a record in a Batch. UUID, Origin and Extra are keys of its dictionaries.
type Entry struct {
	Time         int64
	UUID, Origin uint32
	Content
}

// Content is what a record holds besides its UUID and time.
type Content struct {
	ConfigID uint64 // 0 for a heartbeat
	Extra    uint32 // a heartbeat's other keys, as JSON
}

// A Batch holds starts and heartbeats, with all that repeats stored once. Its zero value is ready.
type Batch struct {
	Entries                []Entry
	Starts                 int64
	UUIDs, Origins, Extras Dictionary
	Configs                map[uint64]Config
	Parser                 Parser
	// EarlierUUIDs counts those of the batches that it follows.
	EarlierUUIDs int

	shapes       map[Shape]Content // of the lines already parsed
	shapeConfigs map[uint64]Config // those that the shapes refer to
	configBytes  int
	cutter       Cutter
	sorted       []Entry
}

// AddKnown adds a line without parsing it, if the batch has seen its shape and its time is not after latest.
func (b *Batch) AddKnown(origin uint32, line []byte, latest int64) bool {
	uuid, time, shape, ok := b.cutter.Cut(line)
	ok = ok && time <= latest
	var content Content
	if ok && shape != HeartbeatShape {
		content, ok = b.shapes[shape]
	}
	if ok {
		b.append(origin, uuid, time, content)
	}
	return ok
}

// FutureError is a record that is dated too late to be believed.
type FutureError struct{ Time int64 }

func (FutureError) Error() string { return "log_time is in the future" }

// Add parses and adds a record. One whose time is after latest gives a FutureError.
func (b *Batch) Add(origin uint32, object []byte, latest int64) error {
	record, err := b.Parser.Parse(object)
	if err != nil {
		return err
	}
	if record.Time > latest {
		return FutureError{record.Time}
	}
	b.makeMaps()
	content := b.content(record)
	if uuid, time, shape, ok := b.cutter.Cut(object); ok && record.Confirms(object, uuid, time) {
		b.shapes[shape] = content
	}
	b.append(origin, record.UUID, record.Time, content)
	return nil
}

func (b *Batch) makeMaps() {
	if b.shapes == nil {
		b.shapes, b.shapeConfigs, b.Configs = map[Shape]Content{}, map[uint64]Config{}, map[uint64]Config{}
	}
}

func (b *Batch) content(record *Record) Content {
	if record.Start {
		id := record.ConfigID()
		if _, held := b.Configs[id]; !held {
			config := record.config()
			b.Configs[id], b.shapeConfigs[id] = config, config
			b.configBytes += len(config.text)
			for _, pair := range record.Extra {
				b.configBytes += len(pair.Key) + len(pair.Value) + pairSize
			}
		}
		return Content{ConfigID: id}
	}
	if len(record.Extra) == 0 {
		return Content{}
	}
	extra := make(map[string]string, len(record.Extra))
	for _, pair := range record.Extra {
		extra[pair.Key] = pair.Value
	}
	text, _ := json.Marshal(extra) // a map of strings always marshals
	return Content{Extra: b.Extras.Add(text)}
}

func (b *Batch) append(origin uint32, uuid []byte, time int64, content Content) {
	b.Entries = append(b.Entries, Entry{time, b.UUIDs.Add(uuid), origin, content})
	if content.ConfigID != 0 {
		b.Starts++
	}
}

// The memory that each of these takes, beside its text, with what a sink needs to encode it.
const entrySize, configSize, pairSize = 120, 2 << 10, 64

// maxKeptBytes lets no batch of unusually large configurations outlive its write.
const maxKeptBytes = 4 << 20

// Size is about the memory that the batch takes.
func (b *Batch) Size() int {
	return len(b.Entries)*entrySize + len(b.Configs)*configSize + 2*(b.configBytes+len(b.Extras.text))
}

func (b *Batch) canKeepShapes() bool {
	return b.configBytes < maxKeptBytes && len(b.shapes) < maxKeptShapes && len(b.shapeConfigs) < maxKeptConfigs
}

// Follow makes an empty batch know the starts of one that is stored before it. If that fails, this one must be reset unstored too.
func (b *Batch) Follow(before *Batch) {
	if b.EarlierUUIDs = before.EarlierUUIDs + before.UUIDs.Len(); len(before.Configs) == 0 || !before.canKeepShapes() {
		return
	}
	b.makeMaps()
	maps.Copy(b.shapeConfigs, before.Configs)
	for shape, content := range before.shapes {
		if _, brought := before.Configs[content.ConfigID]; brought {
			b.shapes[shape] = content
		}
	}
}

// Reset empties the batch. If it was stored, the shapes of its starts stay known, so their configurations are not sent again.
func (b *Batch) Reset(stored bool) {
	keep := stored && b.canKeepShapes()
	if !keep {
		clear(b.shapeConfigs)
	}
	maps.DeleteFunc(b.shapes, func(_ Shape, content Content) bool { return !keep || content.ConfigID == 0 })
	clear(b.Configs)
	b.Entries, b.sorted, b.Starts, b.configBytes, b.EarlierUUIDs = b.Entries[:0], b.sorted[:0], 0, 0, 0
	b.UUIDs.reset()
	b.Origins.reset()
	b.Extras.reset()
}
