RACE ?= ./ingest ./ingest/internal/input/... ./ingest/internal/pipeline $(addprefix ./internal/,backend derive embedded notify server store tokens)

.PHONY: test-race

# A daemon that a test kills has no exit status to tell of a race, so every process writes its reports to one folder.
test-race: ## Test the concurrent packages, and the programs that they start, under the race detector; RACE=./... tests all
	@reports=$$(mktemp -d) && trap 'rm -rf "$$reports"' EXIT && \
	GORACE="log_path=$$reports/race atexit_sleep_ms=0" go test -race -vet=off -timeout 2h $(RACE); \
	status=$$?; ! cat "$$reports"/race.* 2>/dev/null && exit $$status
