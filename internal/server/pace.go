package server

import (
	"io"
	"net/http"
	"time"
)

// A client gets patience for its headers and for each stall in its body, which
// must also average minBodyRate bytes a second.
const (
	patience    = 10 * time.Second
	minBodyRate = 16 << 10
)

// paced drops slow clients. Fixed timeouts would also cut large uploads and long results.
func (s *Server) paced(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		if r.Body != http.NoBody {
			// This covers a body that the handler leaves for the server to discard.
			_ = control.SetReadDeadline(time.Now().Add(s.patience))
			request := *r
			request.Body = &pacedBody{ReadCloser: r.Body, control: control, patience: s.patience}
			r = &request
		}
		paced := &pacedWriter{w, control, s.patience}
		next.ServeHTTP(paced, r)
		paced.extend()
	})
}

type pacedBody struct {
	io.ReadCloser
	control  *http.ResponseController
	patience time.Duration
	waited   time.Duration
	bytes    int64
	err      error
}

func (b *pacedBody) Read(p []byte) (n int, err error) {
	if b.err != nil {
		return 0, b.err // a deadline set after the end would cancel the request
	}
	earned := time.Duration(b.bytes) * (time.Second / minBodyRate)
	started := time.Now()
	_ = b.control.SetReadDeadline(started.Add(b.patience + min(earned-b.waited, 0)))
	n, b.err = b.ReadCloser.Read(p)
	b.bytes += int64(n)
	b.waited += time.Since(started)
	return n, b.err
}

type pacedWriter struct {
	http.ResponseWriter
	control  *http.ResponseController
	patience time.Duration
}

// extend allows a reader longer than a writer: it may be a person at a pager.
func (w *pacedWriter) extend() { _ = w.control.SetWriteDeadline(time.Now().Add(3 * w.patience)) }

func (w *pacedWriter) Write(p []byte) (int, error) {
	w.extend()
	return w.ResponseWriter.Write(p)
}

func (w *pacedWriter) Flush() {
	w.extend()
	_ = w.control.Flush()
}

func (w *pacedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
