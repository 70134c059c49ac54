package main

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/genproto/pluginv2"
)

func testHealth(t *testing.T, plugin *plugin, daemonURL string) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") }))
	defer other.Close()
	moved := httptest.NewServer(http.RedirectHandler(daemonURL+"/v1/query", http.StatusTemporaryRedirect))
	defer moved.Close()

	// A proxy with a private certificate, which serves Tacho under a path.
	proxy := httptest.NewUnstartedServer(http.StripPrefix("/tacho", httputil.NewSingleHostReverseProxy(must(url.Parse(daemonURL))(t))))
	proxy.Config.ErrorLog = log.New(io.Discard, "", 0)
	proxy.StartTLS()
	defer proxy.Close()
	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw}))
	trusting := func(certificate string) source {
		return plugin.configureWith(proxy.URL+"/tacho/", model{"tlsAuthWithCACert": true}, map[string]string{"readToken": readToken, "tlsCACert": certificate})
	}

	gone := httptest.NewServer(nil)
	gone.Close()
	for _, c := range []struct {
		source source
		want   string
	}{
		{plugin.configure(daemonURL, readToken+"\n"), "Connected. Engines: "},
		{trusting(authority), "Connected. Engines: "},
		{trusting("not a certificate"), "settings cannot be used"},
		{plugin.configure(proxy.URL+"/tacho", readToken), "CA certificate"},
		{plugin.configure(daemonURL, ""), "needs a token"},
		{plugin.configure(daemonURL, "wrong"), "refused the token"},
		{plugin.configure(daemonURL, ingestToken), "read token"},
		{plugin.configure("", readToken), "set the URL"},
		{plugin.configure(strings.TrimPrefix(daemonURL, "http://"), readToken), "set the URL"},
		{plugin.configure(strings.Replace(daemonURL, "//", "//me:"+readToken+"@", 1), ""), "put the token under Read token"},
		{plugin.configure(gone.URL, readToken), `Check that "tacho serve" is running`},
		{plugin.configure(other.URL, readToken), "does not seem to be Tacho"},
		{plugin.configure(moved.URL, readToken), "307"},
	} {
		health := must(c.source.health(t.Context()))(t)
		healthy := health.Status == pluginv2.CheckHealthResponse_OK
		if !strings.Contains(health.Message, c.want) || healthy != strings.HasPrefix(c.want, "Connected") || strings.Contains(health.Message, readToken) {
			t.Errorf("%s %q; want %q", health.Status, health.Message, c.want)
		}
	}

	if status, body, err := plugin.configure(daemonURL, "wrong").resource(t.Context(), "reports"); status != http.StatusForbidden {
		t.Errorf("a wrong token gives %d, %v, %s; want 403, as Grafana signs its user out on 401", status, err, body)
	}
}

// The server here stands for a daemon that is busy with a query, and shows whether the plugin hangs up on it.
func testCancellation(t *testing.T, plugin *plugin) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	hungUp := make(chan bool, 1)
	busy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		cancel()
		select {
		case <-r.Context().Done():
			hungUp <- true
		case <-time.After(time.Minute):
			hungUp <- false
		}
	}))
	defer busy.Close()

	if _, err := plugin.configure(busy.URL, readToken).ask(ctx, model{"rawSql": "SELECT 1"}); err == nil {
		t.Fatal("the query was answered")
	}
	if !<-hungUp {
		t.Error("the plugin kept the query running")
	}
}
