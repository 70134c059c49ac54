package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"github.com/tachograph/tacho/ingest/internal/input/spool"
	"github.com/tachograph/tacho/ingest/internal/rows"
	"github.com/tachograph/tacho/ingest/internal/stream"
	"github.com/tachograph/tacho/internal/reply"
)

const (
	spoolFolder = "spool"
	// importLimit ends a posted import that ClickHouse holds up.
	importLimit = time.Minute
)

// The outcomes of POST /v1/usage.
const (
	postAccepted   = "accepted"
	postInvalid    = "invalid"
	postBusy       = "busy"
	postSpoolFull  = "spool_full"
	postSpoolError = "spool_error"
)

type receiver struct {
	in         *Ingester
	spool      *spool.Spool
	spoolLimit int64
	bodies     *bodies
	posts      *prometheus.CounterVec

	// A body is parsed once for the answer, into a scratch batch, and again when it leaves the spool.
	rehearsal stream.Config
	scratch   sync.Pool

	refusalWarnings, parameterWarnings rate.Sometimes
}

func (in *Ingester) newReceiver(stateDir string, spoolLimit int64) (*receiver, error) {
	queue, err := spool.Open(filepath.Join(stateDir, spoolFolder), spoolLimit)
	if err != nil {
		return nil, fmt.Errorf("open the spool: %w", err)
	}
	r := &receiver{in: in, spool: queue, spoolLimit: spoolLimit, bodies: newBodies(stateDir), posts: newPostCounter()}
	r.scratch.New = func() any { return new(rows.Batch) }
	r.refusalWarnings.Interval, r.parameterWarnings.Interval = time.Minute, time.Hour
	return r, nil
}

// ServeUsage answers POST /v1/usage once the records are in the spool. It never waits for ClickHouse.
func (d *Daemon) ServeUsage(w http.ResponseWriter, request *http.Request) {
	d.receiver.posts.WithLabelValues(d.receiver.serveUsage(w, request)).Inc()
}

func (r *receiver) serveUsage(w http.ResponseWriter, request *http.Request) (outcome string) {
	origin, mistake := r.in.postedOrigin(request, "")
	if mistake != nil {
		// vLLM ignores the answer, so a refusal would lose its records in silence.
		r.parameterWarnings.Do(func() {
			r.in.log.Warn("a sender's URL has a mistake; its records are kept", "sender", request.RemoteAddr, "error", mistake)
		})
	}
	body, release, refused := r.bodies.load(request)
	if refused != nil {
		reply.Errorf(w, refused.status, "%s", refused.reason)
		return refused.outcome
	}
	defer release()

	accepted, rejected, reason := r.rehearse(request.Context(), body)
	if accepted == 0 {
		if rejected > 0 && len(body) <= smallBody && r.spool.Size() < r.spoolLimit/2 {
			_ = r.enqueue(origin, body) // only for the rejects view, so it never crowds records out
		}
		reply.Errorf(w, http.StatusBadRequest, `no usage record could be read (%s); expected JSON objects with "uuid" and "log_time"`, reason)
		return postInvalid
	}
	if err := r.enqueue(origin, body); err != nil {
		outcome, remedy := postSpoolError, "free space in the data folder"
		if errors.Is(err, spool.ErrFull) {
			outcome, remedy = postSpoolFull, "bring ClickHouse back, or raise --spool-size"
		}
		r.refusalWarnings.Do(func() {
			r.in.log.Error("refusing posted records, which vLLM will not send again; "+remedy, "error", err)
		})
		reply.Errorf(w, http.StatusServiceUnavailable, "the records were not stored: %v; %s", err, remedy)
		return outcome
	}
	answer := struct {
		Accepted int64  `json:"accepted"`
		Rejected int64  `json:"rejected"`
		Warning  string `json:"warning,omitempty"`
	}{Accepted: accepted, Rejected: rejected}
	if mistake != nil {
		answer.Warning = mistake.Error()
	}
	reply.JSON(w, http.StatusOK, answer)
	return postAccepted
}

// rehearse counts the records of a body, and says why the first reject was one.
func (r *receiver) rehearse(ctx context.Context, body []byte) (accepted, rejected int64, reason string) {
	batch := r.scratch.Get().(*rows.Batch)
	defer r.scratch.Put(batch)
	err := feedUsage(ctx, &r.rehearsal, rows.Origin{}, batch, body, func() error {
		records, rejects := batch.Counts.Totals()
		accepted, rejected = accepted+records, rejected+rejects
		if reason == "" && len(batch.Rejects.List) > 0 {
			reason = batch.Rejects.List[0].Reason
		}
		batch.Reset()
		return nil
	})
	switch {
	case err != nil:
		return 0, 0, err.Error()
	case accepted+rejected == 0:
		return 0, 0, "the body is empty"
	}
	return accepted, rejected, cmp.Or(reason, "all were rejected")
}

// enqueue spools the origin as a line of JSON, then the body. That is a stored format.
func (r *receiver) enqueue(origin rows.Origin, body []byte) error {
	header, err := json.Marshal(origin)
	if err != nil {
		return err
	}
	return r.spool.Append(header, []byte{'\n'}, body)
}

// ServeImport answers POST /v1/import once the body is stored in ClickHouse.
func (d *Daemon) ServeImport(w http.ResponseWriter, request *http.Request) {
	path := request.URL.Query().Get("path")
	origin, err := d.in.postedOrigin(request, path)
	if err == nil && path == "" {
		err = errors.New("name the file that the body is: /v1/import?path=/var/log/vllm.log")
	}
	if err != nil {
		reply.Errorf(w, http.StatusBadRequest, "%v", err)
		return
	}
	content, release, refused := d.receiver.bodies.stage(request, request.Body)
	if refused != nil {
		reply.Errorf(w, refused.status, "%s", refused.reason)
		return
	}
	defer release()

	ctx, cancel := context.WithTimeout(request.Context(), importLimit)
	defer cancel()
	summary, err := d.in.importReader(ctx, content, stream.Source{Origin: origin})
	switch {
	case errors.Is(err, stream.ErrUnsupported):
		reply.Errorf(w, http.StatusBadRequest, "%s: %v", path, err)
	case err != nil:
		reply.Errorf(w, http.StatusServiceUnavailable, "not everything was stored, and sending it again is safe: %v", err)
	case len(summary.Records) == 0 && summary.Rejected > 0:
		reply.Errorf(w, http.StatusBadRequest, "nothing could be read: %s", strings.Join(summary.Rejects, "; "))
	default:
		reply.JSON(w, http.StatusOK, summary)
	}
}

// postedOrigin takes the host and labels from the query string, then from the
// path and this daemon's labels. The origin is usable even with an error.
func (in *Ingester) postedOrigin(request *http.Request, path string) (rows.Origin, error) {
	origin := rows.Origin{Path: path, Labels: map[string]string{}}
	origin.Host = in.labelPath(path, origin.Labels)
	query, err := url.ParseQuery(request.URL.RawQuery)
	for key := range query {
		switch name, isLabel := strings.CutPrefix(key, "label."); {
		case isLabel && name != "":
			origin.Labels[name] = query.Get(key)
		case key == "host":
			origin.Host = cmp.Or(query.Get(key), origin.Host)
		case key != "path" || path == "":
			err = fmt.Errorf("unknown or empty parameter %q: use host and label.KEY, and for an import path", key)
		}
	}
	if origin.Host == "" {
		origin.Host, _, _ = net.SplitHostPort(request.RemoteAddr)
		origin.Rank = rows.Sender
	}
	return origin, err
}
