package console

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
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
	args = append([]string{"import", "--data-dir", tachotest.DataDir(), "--database", b.DB.Name()}, args...)
	if output, err := exec.Command(tachotest.Binary(t), args...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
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

// startDemo runs `tacho demo` until stop is called or the test ends, and returns the address that it prints.
func startDemo(t *testing.T, env []string, args ...string) (url string, stop func() error) {
	t.Helper()
	demo := exec.Command(tachotest.Binary(t), append([]string{"demo", "--listen", "127.0.0.1:0"}, args...)...)
	var complaints strings.Builder
	demo.Env, demo.Stderr = append(os.Environ(), env...), &complaints
	output, err := demo.StdoutPipe()
	if err == nil {
		err = demo.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	stop = func() error {
		_ = demo.Process.Signal(os.Interrupt)
		return demo.Wait()
	}
	t.Cleanup(func() { _ = stop() })
	line, _ := bufio.NewReader(output).ReadString('\n')
	if url = regexp.MustCompile(`http://[\d.:]+`).FindString(line); url == "" {
		t.Fatalf("the demo printed %q, then ended with %v: %s", line, stop(), &complaints)
	}
	return url, stop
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
