FUZZTIME ?= 5m
FUZZ ?= .

.PHONY: fuzz

# By default each new input is minimized for up to a minute, which would take most of the time.
fuzz: ## Fuzz each target for FUZZTIME; FUZZ is a pattern that picks some. A failing input is saved in its package's testdata
	@failed=; \
	for found in $$(grep -rEo --include='*_test.go' --exclude-dir=node_modules '^func Fuzz[A-Za-z0-9_]*' . | sed 's/func //' | grep -E '$(FUZZ)'); do \
		echo "$$found"; \
		go test -vet=off -timeout 0 -run '^$$' -fuzz "^$${found#*:}\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x "$$(dirname "$${found%:*}")" || failed="$$failed $$found"; \
	done; \
	test -z "$$failed" || { echo "failed:$$failed"; exit 1; }
