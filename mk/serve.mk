SEED ?= 1
STRIKES ?= 200

.PHONY: chaos bench-serve

chaos: ## Strike at Tacho, its ClickHouse, its agents and their network STRIKES times over a million records, then count losses and doubles
	go test ./e2e -run '^TestChaos$$' -count=1 -v -timeout $$(($(STRIKES) * 18))s -chaos.kills $(STRIKES) -chaos.records 1000000 -chaos.seed $(SEED)

bench-serve: ## Measure serve: idle over 1,000 files, line-to-row latency, posts a second, and 500 agents
	go test ./e2e -run '^$$' -bench . -benchtime 1x -timeout 20m
