.PHONY: test-no-cgo bench-findings

test: test-no-cgo

test-no-cgo: ## Test the build that has no GPU sampler
	CGO_ENABLED=0 go test ./ingest/nvml

bench-findings: ## Time SELECT * FROM findings: empty, on the simulated fleet, and with a million engines
	go test ./sql/findings -run '^$$' -bench Findings -benchtime 5x -timeout 20m
