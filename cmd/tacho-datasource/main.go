// Command tacho-datasource is the backend of Tacho's Grafana plugin. Grafana starts it, and speaks to it over gRPC.
package main

import (
	"os"

	sdk "github.com/grafana/grafana-plugin-sdk-go/backend/datasource"
	"github.com/grafana/grafana-plugin-sdk-go/backend/log"

	"github.com/tachograph/tacho/dashboards"
	"github.com/tachograph/tacho/dashboards/datasource"
)

func main() {
	if err := sdk.Manage(dashboards.PluginID, datasource.New, sdk.ManageOpts{}); err != nil {
		log.DefaultLogger.Error("the plugin stopped", "error", err)
		os.Exit(1)
	}
}
