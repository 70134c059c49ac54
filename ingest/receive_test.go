package ingest

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/tachograph/tacho/ingest/internal/rows"
)

// FuzzPostUsage checks that every request gets a JSON answer and gives its
// turns back, and that whatever is acknowledged is in the spool.
func FuzzPostUsage(f *testing.F) {
	record := []byte(`{"uuid": "a", "log_time": 1780000000000000000}`)
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		f.Fatal(err)
	}
	f.Add("host=a&label.b=%00", record)
	f.Add("label.=%zz;", encoder.EncodeAll(record, nil))
	f.Add("", append([]byte("\xff\xfe[\x00{\x00"), record...))
	f.Add("path=", []byte("\x1f\x8b\x08\x00"))

	in, err := New(nil, Options{Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		f.Fatal(err)
	}
	r, err := in.newReceiver(f.TempDir(), DefaultSpoolLimit)
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(r.spool.Close)
	f.Fuzz(func(t *testing.T, query string, body []byte) {
		request, w := httptest.NewRequest(http.MethodPost, "/v1/usage", bytes.NewReader(body)), httptest.NewRecorder()
		request.URL.RawQuery = query
		r.serveUsage(w, request)
		var answer struct {
			Accepted int64
			Error    string
		}
		if err := json.Unmarshal(w.Body.Bytes(), &answer); err != nil || (w.Code == http.StatusOK) != (answer.Error == "") {
			t.Fatalf("got %d %s", w.Code, w.Body)
		}
		if held := len(r.bodies.arriving) + len(r.bodies.working); held > 0 {
			t.Fatalf("%d turns were not given back", held)
		}

		var spooled int64
		if segment, ok := r.spool.Oldest(); ok {
			posts, _, err := segment.Read()
			header, content, _ := bytes.Cut(posts[0], []byte{'\n'})
			if err != nil || json.Unmarshal(header, new(rows.Origin)) != nil || r.spool.RemoveOldest() != nil {
				t.Fatalf("the spool holds %q: %v", posts, err)
			}
			spooled, _, _ = r.rehearse(t.Context(), content)
		}
		if spooled != answer.Accepted {
			t.Fatalf("%d records were acknowledged and %d spooled", answer.Accepted, spooled)
		}
	})
}
