package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/tachograph/tacho/dashboards"
	"github.com/tachograph/tacho/internal/tachotest"
	"github.com/tachograph/tacho/internal/tachotest/browsertest"
)

// testBrowser uses the built module.js as a person would, in the page of dashboards/plugin/test.
func testBrowser(t *testing.T, plugin *plugin, daemonURL string) {
	b := openHost(t, plugin)

	b.write("#tacho-url", daemonURL)
	b.write("#tacho-token", "wrong")
	b.click("#save")
	b.await("#health", "refused the token")
	b.clickText("button", "Reset")
	b.write("#tacho-token", readToken)
	b.click("#save")
	b.await("#health", "Connected. Engines: ")

	b.evaluate(fmt.Sprintf(`host.variables.push({name: 'host', options: ['a100-01', %[1]s], current: {value: [%[1]s]}}); host.openPanel()`, literal(oddHost)))
	b.await(".monaco-editor", "")
	b.click(".monaco-editor .view-lines")
	b.keys("SELECT host, max(lifetime_mi")
	b.await(".suggest-widget", "lifetime_min_s")
	b.keys(kb.Tab + ") AS longest_s FROM engines WHERE host IN ($ho")
	b.await(".suggest-widget", "$host")
	b.keys(kb.Tab + ") GROUP BY 1 ")
	b.Do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
	b.await("#frame", oddHost)
	b.await("#frame", "40 mins") // 2400, in the unit that the backend gave
	b.Screenshot("plugin-sql")

	b.clickText("label", "Time series")
	b.await("#error", "needs a time column")
	b.choose("input[id$=-example]", "Distribution")
	b.await("#frame", "under 10 min")

	b.clickText("label", "Report")
	b.choose("input[id$=-report]", "Architectures")
	b.await("#frame", "LlamaForCausalLM")
	b.write("input[id$=-where]", "host=$host"+kb.Enter)
	b.write("input[id$=-by]", "team"+kb.Enter)
	b.poll(`/odd\s+OddForCausalLM/.test(document.querySelector('#frame').innerText) && !document.querySelector('#frame').innerText.includes('Llama')`)
	b.Screenshot("plugin-report")
	b.choose("input[id$=-report]", "Engines")
	b.poll(`document.querySelector('#frame').innerText.split('OddForCausalLM').length === 6`)
	b.write("input[id$=-param-limit]", "1"+kb.Tab)
	b.poll(`document.querySelector('#frame').innerText.split('OddForCausalLM').length === 2`)

	lifetimes := literal(model{"rawSql": dashboards.Annotations()[0].SQL})
	const variables = "JSON.stringify(host.datasource.applyTemplateVariables({rawSql: '$host $absent $__toTime', variables: {kept: ['k']}}, %s).variables)"
	for script, want := range map[string]string{
		`host.choices("SELECT number, 'n' FROM numbers(2)").then(JSON.stringify)`:                             `[{"value":"0","text":"n"},{"value":"1","text":"n"}]`,
		`host.events(` + lifetimes + `).then(all => all.map(e => (e.timeEnd - e.time) / 1000).sort().join())`: "1200,2400,600",
		`host.events(` + lifetimes + `).then(all => all[0].text.includes('<b>') + ' ' + all[0].title)`:        "false OddForCausalLM",
		`host.unknownUnits(` + literal(append(unitsInUse(t), "furlongs")) + `).join()`:                        "furlongs",
	} {
		if got := b.evaluate(script); got != want {
			t.Errorf("%.60s = %v; want %s", script, got, want)
		}
	}
	b.evaluate(`host.variables[0] = {name: 'host', options: ['a', 'b'], current: {value: ['$__all']}}`)
	for scope, want := range map[string]string{
		"{}":                   `{"kept":["k"],"host":["$__all","a","b"]}`,
		"{host: {value: 'b'}}": `{"kept":["k"],"host":["b"]}`, // a repeated panel
	} {
		if got := b.evaluate(fmt.Sprintf(variables, scope)); got != want {
			t.Errorf("variables in %s = %v; want %s", scope, got, want)
		}
	}
}

func unitsInUse(t *testing.T) (units []string) {
	t.Helper()
	unit := regexp.MustCompile(`"unit"(?:,\s*"value")?: "([^"]+)"`)
	for _, path := range must(filepath.Glob(filepath.Join(tachotest.Root(), "dashboards/grafana/json/*.json")))(t) {
		for _, match := range unit.FindAllSubmatch(must(os.ReadFile(path))(t), -1) {
			units = append(units, string(match[1]))
		}
	}
	if !slices.Contains(units, "percentunit") {
		t.Fatalf("units: %v", units)
	}
	return units
}

func literal(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// grafanaAPI answers the four routes of Grafana's HTTP API that a datasource uses, by calling the plugin.
func grafanaAPI(plugin *plugin, site string) http.Handler {
	var mu sync.Mutex // one request at a time, so that answers come in the order asked
	current := plugin.configure("", "")
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir(site)))
	handle := func(pattern string, answer func(r *http.Request) (int, any, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			status, body, err := answer(r)
			if err != nil {
				status, body = http.StatusInternalServerError, model{"message": err.Error()}
			}
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(body)
		})
	}
	handle("PUT /api/datasources/uid/tacho", func(r *http.Request) (int, any, error) {
		var saved struct {
			URL            string
			JSONData       model
			SecureJSONData map[string]string
		}
		err := json.NewDecoder(r.Body).Decode(&saved)
		current = plugin.configureWith(saved.URL, saved.JSONData, saved.SecureJSONData)
		return http.StatusOK, model{"url": saved.URL, "jsonData": saved.JSONData, "secureJsonFields": model{"readToken": true}}, err
	})
	handle("GET /api/datasources/uid/tacho/health", func(r *http.Request) (int, any, error) {
		health, err := current.health(r.Context())
		return http.StatusOK, model{"status": health.GetStatus().String(), "message": health.GetMessage()}, err
	})
	handle("GET /api/datasources/uid/tacho/resources/{path}", func(r *http.Request) (int, any, error) {
		status, body, err := current.resource(r.Context(), r.PathValue("path"))
		return status, json.RawMessage(body), err
	})
	handle("POST /api/ds/query", func(r *http.Request) (int, any, error) {
		var request struct{ Queries []model }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			return 0, nil, err
		}
		response, err := current.ask(r.Context(), request.Queries...)
		return http.StatusOK, response, err
	})
	return mux
}

// tab is a tab on the page that hosts the plugin.
type tab struct{ browsertest.Tab }

func openHost(t *testing.T, plugin *plugin) tab {
	t.Helper()
	if _, err := os.Stat(filepath.Join(tachotest.Root(), "dashboards/plugin/node_modules")); err != nil && os.Getenv("CI") == "" {
		t.Skip("needs make plugin-deps")
	}
	site := t.TempDir()
	tachotest.Run(t, "node", "dashboards/plugin/build.js", filepath.Join(site, "plugin"))
	tachotest.Run(t, "node", "dashboards/plugin/test/build.js", site)
	server := httptest.NewServer(grafanaAPI(plugin, site))
	t.Cleanup(server.Close)

	b := tab{browsertest.Open(t, browsertest.Options{Width: 1280, Height: 1000})}
	b.Do(chromedp.Navigate(server.URL))
	b.await("#save", "Save")
	return b
}

func (b tab) evaluate(script string) any {
	b.T.Helper()
	return browsertest.Run(b.Tab, chromedp.Evaluate[any]("Promise.resolve(eval("+literal(script)+")).then(v => v ?? false)", chromedp.EvalAwaitPromise))
}

func (b tab) poll(condition string) {
	b.T.Helper()
	for deadline := time.Now().Add(time.Minute); b.evaluate(condition) != true; time.Sleep(50 * time.Millisecond) {
		if b.T.Failed() || time.Now().After(deadline) {
			b.Screenshot("plugin-failure")
			b.T.Fatalf("never true: %s\nThe page says:\n%s", condition, b.evaluate("document.body.innerText"))
		}
	}
}

func finder(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%s)].find(e => e.innerText.includes(%s))", literal(selector), literal(text))
}

func (b tab) await(selector, text string) {
	b.T.Helper()
	b.poll(finder(selector, text) + " !== undefined")
}

func (b tab) click(selector string) {
	b.T.Helper()
	b.clickText(selector, "")
}

func (b tab) clickText(selector, text string) {
	b.T.Helper()
	b.await(selector, text)
	at := b.evaluate("(r => [r.x + 8, r.y + 8])(" + finder(selector, text) + ".getBoundingClientRect())").([]any)
	b.Do(chromedp.MouseClickXY(at[0].(float64), at[1].(float64)))
}

func (b tab) keys(text string) {
	b.T.Helper()
	b.Do(chromedp.KeyEvent(text))
}

func (b tab) write(selector, text string) {
	b.T.Helper()
	b.click(selector)
	b.keys(text)
}

// choose finds and clicks the option in one step, because the list is filtered some time after the keys, and its rows then move.
func (b tab) choose(selector, option string) {
	b.T.Helper()
	b.write(selector, strings.ToLower(option))
	b.poll(fmt.Sprintf("(e => (e?.click(), e !== undefined))([...document.querySelectorAll('[role=option]')].find(e => e.innerText.startsWith(%s)))", literal(option)))
}
