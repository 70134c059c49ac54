package usage

import (
	"bytes"
	"testing"
)

// The quick path stores a line on the strength of another line of its shape, so that has to be safe.
func FuzzLinesOfOneShapeDifferOnlyInUUIDAndTime(f *testing.F) {
	const head = `{"uuid": "00000000-0000-4000-8000-000000000001", `
	f.Add([]byte(head + `"log_time": 1772366400000000000}`))
	f.Add([]byte(head + `"model_architecture": "A", "log_time": 1772366400000000000, "x": -Infinity}`))
	f.Add([]byte(head + `"model_architecture": "A", "x": {"log_time": 1772366400000000000}, "log_time": 1772366400000000000}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		var cutter Cutter
		first, err := new(Parser).Parse(line)
		uuid, time, shape, ok := cutter.Cut(line)
		if ok && shape == HeartbeatShape && (err != nil || first.Start || first.Time != time) {
			t.Fatalf("taken for a heartbeat, but the parser says %+v, %v", first, err)
		}
		if err != nil || !ok || !first.Confirms(line, uuid, time) {
			return
		}
		other := bytes.Clone(line)
		copy(other[len(linePrefix):], "ffffffff")
		copy(other[bytes.Index(other, []byte(timeKey))+len(timeKey):], "1999999999")
		uuid, time, otherShape, ok := cutter.Cut(other)
		second, err := new(Parser).Parse(other)
		if ok && otherShape == shape && (err != nil || second.Time != time || !bytes.Equal(second.UUID, uuid) || second.ConfigID() != first.ConfigID()) {
			t.Errorf("%s has the same shape, but parses as %+v, %v", other, second, err)
		}
	})
}
