package datasource

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"github.com/tachograph/tacho/dashboards"
	"github.com/tachograph/tacho/internal/macro"
)

// query is what the editor saves (TachoQuery in types.ts), with the values of the dashboard's variables.
type query struct {
	Format    dashboards.Format   `json:"format"`
	Variables map[string][]string `json:"variables"`

	RawSQL string `json:"rawSql"`

	Report  string            `json:"report"`
	Section string            `json:"section"`
	By      []string          `json:"by"`
	Where   []string          `json:"where"` // KEY=VALUE
	Params  map[string]string `json:"params"`
}

// run returns the rows, and what was sent to get them.
func (q query) run(ctx context.Context, d *daemon, request backend.DataQuery) (rows *result, executed string, err error) {
	switch request.QueryType {
	case "", "sql":
		return q.runSQL(ctx, d, request)
	case "report":
		return q.runReport(ctx, d, request.TimeRange)
	}
	return nil, "", fmt.Errorf("unknown queryType %q; use sql or report", request.QueryType)
}

func (q query) runSQL(ctx context.Context, d *daemon, request backend.DataQuery) (*result, string, error) {
	if strings.TrimSpace(q.RawSQL) == "" {
		return nil, "", errors.New("the query is empty: write SQL, or choose a report")
	}
	span := known(request.TimeRange)
	sql, err := macro.Expand(q.RawSQL, macro.Scope{From: span.From, To: span.To, Interval: request.Interval, Variables: q.Variables})
	if err != nil {
		return nil, q.RawSQL, err
	}
	rows, err := d.query(ctx, sql)
	return rows, sql, err
}

// bucketed says whether the SQL's times are whole intervals apart.
func (q query) bucketed() bool {
	return strings.Contains(q.RawSQL, "$__timeInterval(") || strings.Contains(q.RawSQL, "$__interval_s")
}

func (q query) runReport(ctx context.Context, d *daemon, span backend.TimeRange) (*result, string, error) {
	if strings.Trim(q.Report, ".") == "" {
		return nil, "", errors.New("choose a report")
	}
	parameters, err := q.reportParameters(known(span))
	if err != nil {
		return nil, "", err
	}
	rows, err := d.report(ctx, q.Report, parameters)
	return rows, "GET /v1/reports/" + q.Report + "?" + parameters.Encode(), err
}

func (q query) reportParameters(span backend.TimeRange) (url.Values, error) {
	parameters := url.Values{}
	if !span.To.IsZero() {
		parameters.Set("from", span.From.UTC().Format(time.RFC3339Nano))
		parameters.Set("to", span.To.UTC().Format(time.RFC3339Nano))
	}
	if q.Section != "" {
		parameters.Set("section", q.Section)
	}
	add := func(name, text string) error {
		values, err := macro.Values(text, q.Variables)
		parameters[name] = append(parameters[name], values...)
		return err
	}
	var errs []error
	for _, key := range q.By {
		errs = append(errs, add("by", key))
	}
	for _, filter := range q.Where {
		errs = append(errs, add("where", filter))
	}
	for name, value := range q.Params {
		if value != "" { // an emptied field means the default
			errs = append(errs, add("param."+name, value))
		}
		if len(parameters["param."+name]) > 1 {
			errs = append(errs, fmt.Errorf("%s takes one value, and %s has several", name, value))
		}
	}
	return parameters, errors.Join(errs...)
}

// known reads a request without a time range, which arrives as 1970 to 1970, as all time.
func known(span backend.TimeRange) backend.TimeRange {
	if span.To.Unix() <= 0 {
		return backend.TimeRange{}
	}
	return span
}
