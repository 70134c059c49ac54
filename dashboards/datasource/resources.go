package datasource

import (
	_ "embed"
	"encoding/json"
	"net/http"

	"github.com/tachograph/tacho/dashboards"
)

var (
	//go:embed health.sql
	healthSQL string
	//go:embed columns.sql
	columnsSQL string
)

type viewColumn struct {
	View        string `json:"view"`
	Name        string `json:"name"`
	Type        string `json:"type"`
	Description string `json:"description"`
}

// example is a query to start from in the editor.
type example struct {
	Group  string            `json:"group"`
	Title  string            `json:"title"`
	Format dashboards.Format `json:"format"`
	RawSQL string            `json:"rawSql"`
}

// resources serves what the editors offer.
func resources(d *daemon) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, get func(*http.Request) (any, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			answer, err := get(r)
			if err != nil {
				w.WriteHeader(statusOf(err))
				answer = map[string]string{"message": err.Error()}
			}
			_ = json.NewEncoder(w).Encode(answer) // fails only when Grafana has gone
		})
	}
	handle("GET /reports", d.reports)
	handle("GET /views", d.views)
	handle("GET /columns", func(r *http.Request) (any, error) { return d.columns(r) })
	handle("GET /examples", func(*http.Request) (any, error) { return examples(), nil })
	return mux
}

func (d *daemon) reports(r *http.Request) (any, error) {
	var list struct {
		Reports []json.RawMessage `json:"reports"`
	}
	err := d.call(r.Context(), http.MethodGet, "v1/reports", nil, nil, &list)
	return list.Reports, err
}

func (d *daemon) views(r *http.Request) (any, error) {
	columns, err := d.columns(r)
	views := []string{}
	for i, column := range columns {
		if i == 0 || column.View != columns[i-1].View {
			views = append(views, column.View)
		}
	}
	return views, err
}

// columns lists the columns of the view named by ?view=, or of every view.
func (d *daemon) columns(r *http.Request) ([]viewColumn, error) {
	rows, err := d.query(r.Context(), columnsSQL)
	if err != nil {
		return nil, err
	}
	if len(rows.Columns) != 4 {
		return nil, d.notTacho("its answer has the wrong shape")
	}
	view := r.URL.Query().Get("view")
	columns := []viewColumn{}
	for _, row := range rows.Rows {
		if view == "" || view == text(row[0]) {
			columns = append(columns, viewColumn{View: text(row[0]), Name: text(row[1]), Type: text(row[2]), Description: text(row[3])})
		}
	}
	return columns, nil
}

func examples() []example {
	var list []example
	for _, annotation := range dashboards.Annotations() {
		list = append(list, example{"Annotations", annotation.Title, dashboards.FormatTable, annotation.SQL})
	}
	for _, variable := range dashboards.Variables() {
		list = append(list, example{"Variables", variable.Title, dashboards.FormatTable, variable.SQL})
	}
	for _, alert := range dashboards.Alerts() {
		list = append(list, example{"Alerts", alert.Title, dashboards.FormatNumbers, alert.SQL})
	}
	for _, dashboard := range dashboards.All() {
		for _, panel := range dashboard.Panels() {
			list = append(list, example{dashboard.Title, panel.Title, panel.Kind.Format(), panel.SQL})
		}
	}
	return list
}
