PLUGIN_ID     := tacho-tacho-datasource
PLUGIN_SOURCE := dashboards/plugin
PLUGIN_ARCHS  ?= amd64 arm64

.PHONY: plugin plugin-deps plugin-lint dashboards

plugin: plugin-deps ## Build the Grafana plugin's folder and zip in dist/
	rm -rf dist/$(PLUGIN_ID) dist/$(PLUGIN_ID).zip
	node $(PLUGIN_SOURCE)/build.js dist/$(PLUGIN_ID)
	for arch in $(PLUGIN_ARCHS); do \
		CGO_ENABLED=0 GOOS=linux GOARCH=$$arch go build -trimpath -ldflags '-s -w' \
			-o dist/$(PLUGIN_ID)/gpx_tacho_linux_$$arch ./cmd/tacho-datasource || exit 1; \
	done
	chmod -R a+rX dist/$(PLUGIN_ID)
	cd dist && zip -qr $(PLUGIN_ID).zip $(PLUGIN_ID)

plugin-deps: $(PLUGIN_SOURCE)/node_modules/.package-lock.json ## Install what the plugin's frontend and its test need

$(PLUGIN_SOURCE)/node_modules/.package-lock.json: $(PLUGIN_SOURCE)/package-lock.json
	cd $(PLUGIN_SOURCE) && npm ci
	touch $@

plugin-lint: plugin-deps ## Check the plugin's frontend with tsc and ESLint
	cd $(PLUGIN_SOURCE) && npm run lint

dashboards: ## Regenerate the committed Grafana JSON
	go test ./dashboards/grafana -run TestCommittedJSON -update
