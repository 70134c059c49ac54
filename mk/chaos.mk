SEED ?= 1

.PHONY: chaos
chaos: ## Kill Tacho and its engine 200 times over a million records, then count losses and doubles
	go test ./e2e -run '^TestChaos$$' -count=1 -v -timeout 1h -chaos.kills 200 -chaos.records 1000000 -chaos.seed $(SEED)
