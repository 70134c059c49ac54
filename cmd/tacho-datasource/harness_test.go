package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/backend/grpcplugin"
	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/grafana/grafana-plugin-sdk-go/genproto/pluginv2"
	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"

	"github.com/tachograph/tacho/dashboards"
	"github.com/tachograph/tacho/internal/store"
	"github.com/tachograph/tacho/internal/tachotest"
)

const (
	readToken   = "reader-0123456789abcdef"
	ingestToken = "writer-0123456789abcdef"
)

func TestMain(m *testing.M) { tachotest.Main(m) }

// must is tachotest.Must for a call that has a result.
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		tachotest.Must(t, err)
		return value
	}
}

// serve runs the real daemon on db, and returns its address once it is ready.
func serve(t *testing.T, db *store.DB, args ...string) string {
	t.Helper()
	url := tachotest.Serve(t, []string{"TACHO_READ_TOKEN=" + readToken, "TACHO_INGEST_TOKEN=" + ingestToken}, tachotest.On(db, "serve", args...)...).URL()
	tachotest.Eventually(t, "/readyz", "200 OK", func() string {
		response, err := http.Get(url + "/readyz")
		tachotest.Must(t, err)
		defer response.Body.Close()
		return response.Status
	})
	return url
}

// plugin is the built backend, launched as Grafana launches it.
type plugin struct {
	pluginv2.DataClient
	pluginv2.DiagnosticsClient
	pluginv2.ResourceClient
	datasources atomic.Int64
}

func launchPlugin(t *testing.T) *plugin {
	t.Helper()
	var manifest struct{ Executable string }
	readJSON(t, filepath.Join(tachotest.Root(), "dashboards/plugin/src/plugin.json"), &manifest)
	path := filepath.Join(t.TempDir(), fmt.Sprintf("%s_%s_%s", manifest.Executable, runtime.GOOS, runtime.GOARCH))
	tachotest.Run(t, "go", "build", fmt.Sprint("-race=", tachotest.Race), "-ldflags=-s -w", "-o", path, "./cmd/tacho-datasource")

	client := goplugin.NewClient(&goplugin.ClientConfig{
		Cmd: exec.Command(path),
		HandshakeConfig: goplugin.HandshakeConfig{
			ProtocolVersion: grpcplugin.ProtocolVersion, MagicCookieKey: grpcplugin.MagicCookieKey, MagicCookieValue: grpcplugin.MagicCookieValue,
		},
		VersionedPlugins: map[int]goplugin.PluginSet{grpcplugin.ProtocolVersion: {
			"data": &grpcplugin.DataGRPCPlugin{}, "diagnostics": &grpcplugin.DiagnosticsGRPCPlugin{}, "resource": &grpcplugin.ResourceGRPCPlugin{},
		}},
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		Logger:           hclog.NewNullLogger(),
	})
	t.Cleanup(client.Kill)
	connection := must(client.Client())(t)
	return &plugin{
		DataClient:        must(connection.Dispense("data"))(t).(pluginv2.DataClient),
		DiagnosticsClient: must(connection.Dispense("diagnostics"))(t).(pluginv2.DiagnosticsClient),
		ResourceClient:    must(connection.Dispense("resource"))(t).(pluginv2.ResourceClient),
	}
}

func readJSON(t *testing.T, path string, into any) {
	t.Helper()
	if err := json.Unmarshal(must(os.ReadFile(path))(t), into); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
}

// source is a configured datasource, with the time range and variables of a dashboard.
type source struct {
	plugin    *plugin
	settings  *pluginv2.PluginContext
	span      backend.TimeRange
	variables map[string][]string
}

// model is a query's JSON.
type model = map[string]any

func (p *plugin) configure(url, token string) source {
	return p.configureWith(url, model{}, map[string]string{"readToken": token})
}

func (p *plugin) configureWith(url string, jsonData model, secrets map[string]string) source {
	id := p.datasources.Add(1)
	encoded, _ := json.Marshal(jsonData)
	return source{
		plugin: p,
		span:   backend.TimeRange{From: time.Now().AddDate(0, 0, -7), To: time.Now().Add(time.Hour)},
		settings: backend.ToProto().PluginContext(backend.PluginContext{
			PluginID: dashboards.PluginID,
			DataSourceInstanceSettings: &backend.DataSourceInstanceSettings{
				ID: id, UID: fmt.Sprint("tacho", id), URL: url, JSONData: encoded, DecryptedSecureJSONData: secrets,
			},
		}),
	}
}

// with returns the source with one variable set.
func (s source) with(name string, values ...string) source {
	s.variables = map[string][]string{name: values}
	return s
}

// ask sends queries as Grafana's /api/ds/query would. One without a refId gets A, B… by its place.
func (s source) ask(ctx context.Context, queries ...model) (*backend.QueryDataResponse, error) {
	request := &pluginv2.QueryDataRequest{PluginContext: s.settings}
	for i, query := range queries {
		sent := model{"refId": string(rune('A' + i)), "queryType": "", "intervalMs": 3_600_000.0, "variables": s.variables}
		for key, value := range query {
			sent[key] = value
		}
		encoded, err := json.Marshal(sent)
		if err != nil {
			return nil, err
		}
		request.Queries = append(request.Queries, backend.ToProto().DataQuery(backend.DataQuery{
			RefID: sent["refId"].(string), QueryType: sent["queryType"].(string), TimeRange: s.span, JSON: encoded,
			Interval: time.Duration(sent["intervalMs"].(float64)) * time.Millisecond,
		}))
	}
	response, err := s.plugin.QueryData(ctx, request)
	if err != nil {
		return nil, err
	}
	return backend.FromProto().QueryDataResponse(response)
}

func (s source) frame(t *testing.T, query model) *data.Frame {
	t.Helper()
	answer := must(s.ask(t.Context(), query))(t).Responses["A"]
	if answer.Error != nil || len(answer.Frames) != 1 {
		t.Fatalf("%d frames, error %v, from %v", len(answer.Frames), answer.Error, query)
	}
	return answer.Frames[0]
}

func (s source) rows(t *testing.T, sql string) [][]string {
	t.Helper()
	return cells(s.frame(t, model{"rawSql": sql}))
}

func (s source) resource(ctx context.Context, path string) (status int, body []byte, err error) {
	bare, _, _ := bytes.Cut([]byte(path), []byte("?"))
	stream, err := s.plugin.CallResource(ctx, &pluginv2.CallResourceRequest{PluginContext: s.settings, Method: http.MethodGet, Path: string(bare), Url: path})
	if err != nil {
		return 0, nil, err
	}
	response, err := stream.Recv()
	return int(response.GetCode()), response.GetBody(), err
}

func (s source) health(ctx context.Context) (*pluginv2.CheckHealthResponse, error) {
	return s.plugin.CheckHealth(ctx, &pluginv2.CheckHealthRequest{PluginContext: s.settings})
}

// cells writes a frame as text, with fractions to three places.
func cells(frame *data.Frame) [][]string {
	rows := make([][]string, frame.Rows())
	for row := range rows {
		for _, field := range frame.Fields {
			value, known := field.ConcreteAt(row)
			text := fmt.Sprint(value)
			switch value := value.(type) {
			case float64:
				text = string(bytes.TrimSuffix(bytes.TrimRight(fmt.Appendf(nil, "%.3f", value), "0"), []byte(".")))
			case time.Time:
				text = value.UTC().Format(time.RFC3339Nano)
			case json.RawMessage:
				text = string(value)
			}
			if !known {
				text = "NULL"
			}
			rows[row] = append(rows[row], text)
		}
	}
	return rows
}
