TACHO_CORPUS ?= ../shared/corpus

.PHONY: bench bench-import

bench: bench-import bench-serve ## Measure everything in docs/performance.md (about 40 minutes)

bench-import: build ## Measure imports and queries beside their peers; pass flags in BENCH_FLAGS
	cd bench/collector && go build -o ../../bin/collector .
	go run ./bench -collector bin/collector -usage '$(wildcard $(TACHO_CORPUS)/usage/a100-workstation.jsonl)' $(BENCH_FLAGS)
