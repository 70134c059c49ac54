package ingest

import (
	"context"
	"net/http"

	"github.com/tachograph/tacho/ingest/internal/input/agents"
	"github.com/tachograph/tacho/ingest/internal/input/posts"
	"github.com/tachograph/tacho/ingest/internal/sink/clickhouse"
	"github.com/tachograph/tacho/ingest/internal/source"
)

// ServeAgent answers POST /v1/agent once what an agent has parsed is stored in ClickHouse.
func (d *Daemon) ServeAgent(w http.ResponseWriter, request *http.Request) {
	d.agents.ServeHTTP(w, request)
}

func (in *Ingester) newAgentReceiver(bodies *posts.Receiver) *agents.Receiver {
	config := *in.config
	config.Gathering = true
	return agents.NewReceiver(agents.Config{
		Posts: bodies, Labeller: in.labeller, Into: in.newPipeline(&config), Store: in.sink,
		Refused: func() int64 { return in.sink.Stats().SetAside },
		Note: func(ctx context.Context) (context.Context, func() source.Notes) {
			notebook := new(clickhouse.Notebook)
			return clickhouse.WithNotes(ctx, notebook), notebook.Notes
		},
		Refresh: func(ctx context.Context) error {
			if err := in.sink.Settle(ctx); err != nil {
				return err
			}
			return in.views.Refresh(ctx)
		},
	})
}
