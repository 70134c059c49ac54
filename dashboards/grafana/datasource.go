package grafana

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"

	"github.com/tachograph/tacho/dashboards"
	"github.com/tachograph/tacho/internal/macro"
	"github.com/tachograph/tacho/internal/store"
)

// Datasource is the Grafana plugin that the dashboards ask.
type Datasource string

// The datasources.
const (
	Tacho      Datasource = "tacho"      // Tacho's own plugin, which asks the daemon
	ClickHouse Datasource = "clickhouse" // Grafana's signed plugin, which asks a ClickHouse server
)

// The variables in Grafana's environment that hold the secrets, which are never written to a file.
const (
	TokenVariable    = "TACHO_READ_TOKEN"
	PasswordVariable = "TACHO_READER_PASSWORD"
)

// ClickHousePluginID names the official ClickHouse datasource.
const ClickHousePluginID = "grafana-clickhouse-datasource"

func (d Datasource) pluginID() string {
	if d == ClickHouse {
		return ClickHousePluginID
	}
	return dashboards.PluginID
}

// query returns the JSON model of a query.
func (d Datasource) query(sql string, format dashboards.Format) (map[string]any, error) {
	if d == Tacho {
		return map[string]any{"refId": "A", "queryType": "sql", "rawSql": sql, "format": format}, nil
	}
	// The official plugin numbers its formats. Grafana reads a table of labels and one number as an alert's numbers.
	number, queryType := 1, "table"
	if format == dashboards.FormatTimeSeries {
		number, queryType = 0, "timeseries"
	}
	sql, err := macro.Portable(sql)
	return map[string]any{
		"refId": "A", "editorType": "sql", "queryType": queryType, "rawSql": sql, "format": number,
		"pluginVersion": "4.0.0", // without one, the plugin converts the query from its version 3
	}, err
}

func target(query map[string]any) *variants.UnknownDataqueryBuilder {
	return variants.NewUnknownDataqueryBuilderFromObject(query)
}

// settings returns the datasource's entry in a provisioning file.
func (d Datasource) settings(address string) (map[string]any, error) {
	u, err := url.Parse(address)
	if err != nil {
		u = &url.URL{} // the parser's message would repeat any password
	}
	settings := map[string]any{"name": "Tacho", "uid": datasourceUID, "type": d.pluginID(), "access": "proxy", "editable": true}
	switch d {
	case Tacho:
		if u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" {
			return nil, errors.New(`the URL must be the address of "tacho serve" alone, such as http://127.0.0.1:7480`)
		}
		settings["url"] = literal(address)
		settings["secureJsonData"] = map[string]string{"readToken": "$" + TokenVariable}
	case ClickHouse:
		settings["jsonData"], err = clickHouseSettings(u)
		settings["secureJsonData"] = map[string]string{"password": "$" + PasswordVariable}
	default:
		return nil, fmt.Errorf("unknown datasource %q; use %s or %s", d, Tacho, ClickHouse)
	}
	return settings, err
}

func clickHouseSettings(u *url.URL) (map[string]any, error) {
	if u.Scheme != "clickhouse" || u.Hostname() == "" || u.User.Username() == "" {
		return nil, errors.New("the URL must name a ClickHouse server and a read-only user, such as clickhouse://tacho_reader@db:9000/tacho (add ?secure=true for TLS)")
	}
	if _, has := u.User.Password(); has {
		return nil, fmt.Errorf("leave the password out of the URL: Grafana reads it from %s", PasswordVariable)
	}
	secure, _ := strconv.ParseBool(u.Query().Get("secure"))
	port, err := strconv.Atoi(u.Port())
	if err != nil { // no port was given
		port = map[bool]int{false: 9000, true: 9440}[secure]
	}
	database := strings.Trim(u.Path, "/")
	if database == "" {
		database = "tacho"
	}
	return map[string]any{
		"host": literal(u.Hostname()), "port": port, "protocol": "native", "secure": secure,
		"username": literal(u.User.Username()), "defaultDatabase": literal(database),
		// The plugin asks for a max_execution_time 5 s over this. Its default would exceed what Tacho's read-only user may ask.
		"queryTimeout": strconv.Itoa(int(store.QueryTimeLimit.Seconds()) - 10),
	}, nil
}

// literal keeps Grafana from reading a "$" in a provisioning file as an environment variable.
func literal(s string) string { return strings.ReplaceAll(s, "$", "$$") }
