package pipeline

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/tachograph/tacho/ingest/internal/source"
)

const (
	start     = `{"uuid": "00000000-0000-4000-8000-000000000001", "model_architecture": "A", "log_time": 1772366400000000000, "block_size": 16}` + "\n"
	heartbeat = `{"uuid": "00000000-0000-4000-8000-000000000001", "log_time": 1772367000000000000}` + "\n"
)

// feedInSteps feeds usage records as a tailer would that restarts after every few bytes.
func feedInSteps(t testing.TB, data []byte, step int) *Batch {
	t.Helper()
	var saved []byte
	p := New(new(Config), nil)
	for length := min(step, len(data)); ; length = min(length+step, len(data)) {
		s, err := p.Open(source.Piece{Kind: KindUsage}, saved)
		if err != nil {
			t.Fatal(err)
		}
		end := source.More
		if length == len(data) {
			end = source.Final
		}
		if err := s.Feed(t.Context(), source.Chunk{Data: data[s.Offset():length], End: end}); err != nil {
			t.Fatal(err)
		}
		if saved = s.State(); end == source.Final {
			return p.batch
		}
	}
}

func FuzzUsageRecordsDoNotDependOnTheCuts(f *testing.F) {
	f.Add([]byte(start+heartbeat+start), uint8(7))
	f.Add([]byte(start[:60]+heartbeat+"junk\n[\n"+start+",\n"+heartbeat+"]"), uint8(1))
	f.Add([]byte("{\n \"uuid\": \"a\",\n \"x\": {\"uuid\": NaN},\n \"log_time\": 1772367000000000000\n}\n"), uint8(3))
	f.Add([]byte("\xff\xfe{\x00\"\x00\x00\xd8"), uint8(2))
	f.Fuzz(func(t *testing.T, data []byte, step uint8) {
		whole, pieces := feedInSteps(t, data, len(data)), feedInSteps(t, data, int(step)+1)
		if !reflect.DeepEqual(whole.Usage.Entries, pieces.Usage.Entries) {
			t.Errorf("whole gives %v, in steps of %d it gives %v", whole.Counts, step+1, pieces.Counts)
		}
	})
}

func FuzzDamageSparesTheNextRecord(f *testing.F) {
	f.Add([]byte(start[:80]))
	f.Add([]byte(`{"a": [`))
	f.Add([]byte("{\n \"a\": \"b"))
	f.Fuzz(func(t *testing.T, damage []byte) {
		batch := feedInSteps(t, []byte(start+string(damage)+"\n"+heartbeat), 1<<30)
		if batch.Counts.Records["start"] == 0 || batch.Counts.Records["heartbeat"] == 0 {
			t.Errorf("read %v", batch.Counts)
		}
	})
}

func FuzzSniffDecidesAtTheEnd(f *testing.F) {
	for _, seed := range []string{start, "INFO 03-01 12:00:00 hello\n", "{\"a\": 1}", "[1]", "\x00\x01\x02\x03", "{"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if kind, err := sniff(source.Chunk{Data: text, End: source.Final}); kind == "" && err == nil && bytes.ContainsAny(text, "abc{") {
			t.Error("content of no kind gave no error")
		}
	})
}

func BenchmarkFeedUsage(b *testing.B) {
	data := bytes.Repeat([]byte(start+heartbeat+heartbeat), 1000)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		feedInSteps(b, data, len(data))
	}
}
