package posts

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/tachograph/tacho/ingest/internal/source"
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

	labeller, err := source.NewLabeller("", nil, "")
	if err != nil {
		f.Fatal(err)
	}
	r, err := NewReceiver(f.TempDir(), 1<<30, labeller, slog.New(slog.DiscardHandler))
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(r.Spool.Close)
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
		if segment, ok := r.Spool.Oldest(); ok {
			posts, _, err := segment.Read()
			header, content, _ := bytes.Cut(posts[0], []byte{'\n'})
			if err != nil || json.Unmarshal(header, new(source.Origin)) != nil || r.Spool.RemoveOldest() != nil {
				t.Fatalf("the spool holds %q: %v", posts, err)
			}
			spooled, _, _ = r.check(t.Context(), content)
		}
		if spooled != answer.Accepted {
			t.Fatalf("%d records were acknowledged and %d spooled", answer.Accepted, spooled)
		}
	})
}
