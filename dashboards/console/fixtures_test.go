package console

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/tachograph/tacho/dashboards"
	"github.com/tachograph/tacho/internal/backend"
	"github.com/tachograph/tacho/internal/tachotest"
	"github.com/tachograph/tacho/query"
)

func TestMain(m *testing.M) { tachotest.Main(m) }

// imported returns a new database after `tacho import` with the given arguments.
func imported(t *testing.T, args ...string) *backend.Backend {
	t.Helper()
	b := tachotest.Backend(t)
	tachotest.Import(t, b.DB, args...)
	return b
}

// serve returns the address of a console with the given dashboards, by default the real ones.
func serve(t *testing.T, b *backend.Backend, all ...dashboards.Dashboard) string {
	t.Helper()
	if all == nil {
		all = dashboards.All()
	}
	server := httptest.NewServer(newHandler(query.New(b.DB, b.Reader), Options{}, all))
	t.Cleanup(server.Close)
	return server.URL
}

func writeFile(t *testing.T, dir, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

type reply struct {
	status int
	header http.Header
	body   string
}

// get fetches a page, with headers given as name, value, name, value.
func get(t *testing.T, url string, headers ...string) reply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return reply{response.StatusCode, response.Header, string(body)}
}
