package tacho_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/tachograph/tacho"
	"github.com/tachograph/tacho/ingest"
	"github.com/tachograph/tacho/query"
)

// Import a server's log into the embedded ClickHouse, and ask why the server did not start.
func Example() {
	dir, err := os.MkdirTemp("", "tacho-example-")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)

	ctx := context.Background()
	db, err := tacho.Open(ctx, tacho.Config{DataDir: dir})
	if err != nil {
		log.Panic(err)
	}
	defer db.Close()

	ingester, err := db.Ingester(ingest.Options{Host: "gpu-01"})
	if err != nil {
		log.Panic(err)
	}
	summary, err := ingester.Import(ctx, "testdata/vllm.log")
	if err != nil {
		log.Panic(err)
	}
	fmt.Println("files read:", summary.Files)

	request := query.Request{SQL: "SELECT host, version, outcome, cause FROM boots", Format: "csv"}
	if err := db.Queries().SQL(ctx, request, os.Stdout); err != nil {
		log.Panic(err)
	}
	// Output:
	// files read: 1
	// host,version,outcome,cause
	// gpu-01,0.11.0,failed,cuda_oom
}
