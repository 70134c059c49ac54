package server

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tachograph/tacho/internal/tachotest"
)

func handlers() Handlers {
	readBody := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.Copy(io.Discard, r.Body); err != nil {
			w.WriteHeader(http.StatusRequestTimeout)
		}
	})
	return Handlers{
		Usage: readBody, Import: readBody, Query: readBody, Metrics: readBody, Console: readBody,
		Ready: func(context.Context) error { return errors.New("db.internal refused") },
	}
}

// ask takes "METHOD URL" and then "Header: value" lines.
func ask(s *Server, request string) *httptest.ResponseRecorder {
	lines := strings.Split(request, "\n")
	method, url, _ := strings.Cut(lines[0], " ")
	if strings.HasPrefix(url, "/") {
		url = "http://127.0.0.1:7480" + url
	}
	r := httptest.NewRequest(method, url, nil)
	for _, line := range lines[1:] {
		name, value, _ := strings.Cut(line, ": ")
		r.Header.Set(name, value)
	}
	w := httptest.NewRecorder()
	s.router(handlers()).ServeHTTP(w, r)
	return w
}

func basic(credentials string) string {
	return "\nAuthorization: Basic " + base64.StdEncoding.EncodeToString([]byte(credentials))
}

func TestAccess(t *testing.T) {
	const (
		reader, ingester = "\nAuthorization: Bearer r", "\nAuthorization: bearer i"
		crossSite        = "\nSec-Fetch-Site: cross-site"
		link             = crossSite + "\nSec-Fetch-Mode: navigate\nSec-Fetch-Dest: document"
	)
	for name, c := range map[string]struct {
		server   *Server
		requests map[string]int
	}{
		"loopback": {&Server{loopback: true, cfg: Config{AllowedHosts: []string{"Tacho.example"}}}, map[string]int{
			"POST /v1/query":                                200,
			"POST http://localhost:9/v1/usage":              200,
			"GET http://[::1]/v1/reports/engines":           200,
			"GET http://tacho.example/":                     200,
			"POST /v1/query\nOrigin: http://127.0.0.1:7480": 200,
			"GET /fleet" + link:                             200,
			"GET http://rebound.example/v1/reports":         403,
			"POST http://rebound.example/v1/usage":          403,
			"GET http://localhost.rebound.example/":         403,
			"POST /v1/query\nOrigin: http://page.example":   403,
			"POST /v1/usage\nOrigin: http://127.0.0.1:8000": 403,
			"POST /v1/import\nOrigin: null":                 403,
			"GET /v1/reports\nOrigin: http://page.example":  403,
			"GET /v1/reports/engines" + link:                403,
			"GET /" + crossSite:                             403,
			"GET /v1/usage":                                 405,
			"OPTIONS /v1/query":                             405,
			"GET /v1/nothing":                               404,
		}},
		"tokens": {&Server{cfg: Config{ReadToken: "r", IngestToken: "i"}}, map[string]int{
			"POST http://any.example/v1/query" + reader: 200,
			"POST /v1/usage" + ingester:                 200,
			"POST /v1/usage" + basic("vllm:i"):          200,
			"POST /v1/import" + basic("i:"):             200,
			"GET /" + basic("me:r"):                     200,
			"HEAD /healthz":                             200,
			"GET /readyz":                               503,
			"GET /":                                     401,
			"GET /" + basic("me:i"):                     401,
			"GET /metrics":                              401,
			"POST /v1/usage":                            401,
			"POST /v1/usage" + basic(":"):               401,
			"POST /v1/query" + reader + "r":             401,
			"POST /v1/query" + ingester:                 403,
			"POST /v1/usage" + reader:                   403,
			"POST /v1/query" + basic(":r") + crossSite:  403,
		}},
		"one token": {&Server{cfg: Config{IngestToken: "i"}}, map[string]int{
			"POST /v1/usage" + ingester: 200,
			"POST /v1/query":            403,
			"POST /v1/query" + ingester: 403,
		}},
		"open": {&Server{cfg: Config{Open: true}}, map[string]int{
			"POST http://tacho.monitoring.svc/v1/usage": 200,
			"GET http://tacho:7480/metrics":             200,
			"GET http://rebound.example/v1/reports":     403,
			"GET http://rebound./v1/reports":            403,

			"POST http://rebound.example/v1/query\nOrigin: http://rebound.example": 403,
		}},
	} {
		for request, want := range c.requests {
			w := ask(c.server, request)
			var answer struct{ Error string }
			switch {
			case w.Code != want:
				t.Errorf("%s: %q got %d, want %d: %s", name, request, w.Code, want, w.Body)
			case want != 200 && (json.Unmarshal(w.Body.Bytes(), &answer) != nil || answer.Error == ""):
				t.Errorf("%s: %q got %q, want a JSON error", name, request, w.Body)
			case want == 401 && w.Header().Get("WWW-Authenticate") == "":
				t.Errorf("%s: %q does not ask for credentials", name, request)
			}
		}
	}
}

func TestOnlyReadersLearnWhyStorageIsAway(t *testing.T) {
	s := &Server{cfg: Config{ReadToken: "r"}}
	if body := ask(s, "GET /readyz").Body.String(); strings.Contains(body, "db.internal") {
		t.Errorf("a stranger got %s", body)
	}
	if body := ask(s, "GET /readyz"+basic(":r")).Body.String(); !strings.Contains(body, "db.internal") {
		t.Errorf("a reader got %s", body)
	}
}

func TestCheck(t *testing.T) {
	for _, c := range []struct {
		cfg  Config
		want string
	}{
		{Config{Listen: "localhost:0"}, ""},
		{Config{Listen: ":7480", Open: true}, ""},
		{Config{Listen: ":7480", ReadToken: "r"}, ""},
		{Config{Listen: ":7480"}, "--open"},
		{Config{Listen: "0.0.0.0:7480"}, "--read-token"},
		{Config{Listen: "7480"}, "HOST:PORT"},
		{Config{Listen: DefaultListen, TLSKey: "key"}, "go together"},
		{Config{Listen: DefaultListen, TLSCert: "absent", TLSKey: "absent"}, "PEM"},
	} {
		if err := c.cfg.Check(); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %v, want %q", c.cfg, err, c.want)
		}
	}
}

func serve(t *testing.T, cfg Config, h Handlers) *Server {
	cfg.Listen, cfg.Log = "127.0.0.1:0", slog.New(slog.DiscardHandler)
	s, err := Listen(cfg)
	tachotest.Must(t, err)
	s.patience = 300 * time.Millisecond
	done := make(chan error)
	go func() { done <- s.Serve(t.Context(), h) }()
	t.Cleanup(func() { tachotest.Must(t, <-done) })
	return s
}

func TestSlowClientsAreDropped(t *testing.T) {
	s := serve(t, Config{}, handlers())
	for name, c := range map[string]struct{ start, drip string }{
		"headers":      {"POST /v1/usage HTTP/1.1\r\nHost: localhost\r\nX-Slow: ", "x"},
		"stalled body": {"POST /v1/usage HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n\r\n", ""},
		"dripped body": {"POST /v1/usage HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n\r\n", "x"},
		"unread body":  {"POST /v1/nothing HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n\r\n", "x"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			conn, err := net.Dial("tcp", s.listener.Addr().String())
			tachotest.Must(t, err)
			defer conn.Close()
			go func() {
				for _, err := io.WriteString(conn, c.start); err == nil; _, err = io.WriteString(conn, c.drip) {
					time.Sleep(50 * time.Millisecond)
				}
			}()
			tachotest.Must(t, conn.SetReadDeadline(time.Now().Add(30*time.Second)))
			if answer, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) || strings.Contains(string(answer), "200 OK") {
				t.Errorf("got %q, %v", answer, err)
			}
		})
	}
}

func TestSlowAnswerIsNotCut(t *testing.T) {
	h := handlers()
	h.Query = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.Copy(io.Discard, r.Body)
		select {
		case <-r.Context().Done():
		case <-time.After(time.Second):
			fmt.Fprint(w, "answer")
		}
	})
	response, err := http.Post(serve(t, Config{}, h).URL()+"/v1/query", "", strings.NewReader("{}"))
	tachotest.Must(t, err)
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); string(body) != "answer" {
		t.Errorf("got %q, %v", body, err)
	}
}

func TestTLS(t *testing.T) {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	tachotest.Must(t, err)
	file := filepath.Join(t.TempDir(), "pair.pem")
	tachotest.Must(t, os.WriteFile(file, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))

	response, err := donor.Client().Get(serve(t, Config{TLSCert: file, TLSKey: file}, handlers()).URL() + "/healthz")
	tachotest.Must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || response.TLS == nil {
		t.Errorf("got %s", response.Status)
	}
}

func TestPortInUse(t *testing.T) {
	taken := serve(t, Config{}, handlers()).listener.Addr().String()
	if _, err := Listen(Config{Listen: taken}); err == nil || !strings.Contains(err.Error(), "--listen") {
		t.Errorf("got %v", err)
	}
}
