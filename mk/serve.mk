SEED ?= 1

.PHONY: chaos bench-serve

chaos: ## Kill Tacho and its ClickHouse 200 times over a million records, then count losses and doubles
	go test ./e2e -run '^TestChaos$$' -count=1 -v -timeout 1h -chaos.kills 200 -chaos.records 1000000 -chaos.seed $(SEED)

bench-serve: ## Measure serve: idle over 1,000 files, line-to-row latency, and posts a second
	go test ./e2e -run '^$$' -bench . -benchtime 1x -timeout 20m
