package console

import "github.com/tachograph/tacho/dashboards"

func details() []detail {
	return []detail{
		{path: "engine", noun: "Engine", parent: "lifetimes", panels: []dashboards.Panel{
			{ID: "summary", Title: "Summary", Kind: facts, Width: 24,
				Description: "The lifetime lies between its min and its max, which is unknown while the engine runs. GPUs, hours and reserved memory are estimates from its settings."},
			{ID: "heartbeats", Title: "Time between records", Kind: dashboards.TimeSeries, Unit: dashboards.Seconds, Width: 12,
				Description: "vLLM sends a heartbeat every 10 minutes. A longer pause means a stalled or suspended process, or lost records.",
				Empty:       "No heartbeat. The first comes 10 minutes after the start."},
			{ID: "memory", Title: "GPU memory of its processes", Kind: dashboards.TimeSeries, Unit: dashboards.Bytes, Width: 12,
				Description: "As the driver measured it.", Empty: "No sampled GPU process could be tied to this engine."},
			{ID: "boot", Title: "Its boot", Kind: dashboards.Table, Width: 12,
				Description: "The boot in a server log that matches this engine's host, version and time.",
				Empty:       "No server log could be tied to this engine."},
			{ID: "gpus", Title: "Its GPUs", Kind: dashboards.Table, Width: 12,
				Description: "Memory reserved by the engine's settings, beside the most that was measured.",
				Empty:       "No sampled GPU process could be tied to this engine."},
			{ID: "configuration", Title: "Configuration", Kind: settings, Width: 24,
				Description: "The start record, under vLLM's own names.", Empty: "Only heartbeats of this engine were seen, not its start record."},
			{ID: "siblings", Title: "Engines with the same UUID", Kind: dashboards.Table, Width: 24,
				Description: "Engines forked from one process inherit its UUID.", Empty: omitIfEmpty},
		}},
		{path: "boot", noun: "Boot", parent: "boots", panels: []dashboards.Panel{
			{ID: "summary", Title: "Summary", Kind: facts, Width: 24, Description: "What the log says of this attempt."},
			{ID: "phases", Title: "Cold start phases", Kind: dashboards.Bars, Unit: dashboards.Seconds, Width: 8,
				Description: "The phases that the log times. The rest is imports, profiling and starting the server.", Empty: "The log times no phase."},
			{ID: "throughput", Title: "Tokens per second", Kind: dashboards.TimeSeries, Unit: dashboards.TokensPerSecond, Width: 8,
				Description: "From the server's periodic stats line. An idle server prints none.", Empty: "The log has no stats line."},
			{ID: "cache", Title: "KV cache in use", Kind: dashboards.TimeSeries, Unit: dashboards.Share, Width: 8,
				Description: "The peak in each interval.", Empty: "The log has no stats line."},
			{ID: "lines", Title: "Deciding log lines", Kind: dashboards.Logs, Width: 24,
				Description: "The lines around the one that decided the outcome, or else the last lines; oldest first.",
				Empty:       "The lines are not stored, or are past their retention."},
			{ID: "neighbors", Title: "Other boots of this workload", Kind: dashboards.Table, Width: 24,
				Description: "The ten attempts nearest in time, on any host, newest first.", Empty: omitIfEmpty},
			{ID: "configuration", Title: "Configuration", Kind: settings, Width: 24,
				Description: "The settings that the server printed, with secrets masked.", Empty: omitIfEmpty},
		}},
		{path: "run", noun: "Run", parent: "pipelines", panels: []dashboards.Panel{
			{ID: "summary", Title: "Summary", Kind: facts, Width: 24, Description: "What the log says of this run."},
			{ID: "stages", Title: "Stages", Kind: waterfall, Width: 24,
				Description: "Each stage starts where the earlier ones add up to. One that never completed has no length.", Empty: omitIfEmpty},
			{ID: "gates", Title: "Gates", Kind: dashboards.Table, Width: 24, Description: "The checks of this run.", Empty: omitIfEmpty},
			{ID: "measurements", Title: "Measurements", Kind: dashboards.Table, Width: 24,
				Description: "The numbers that the run reported.", Empty: omitIfEmpty},
			{ID: "attributes", Title: "Attributes", Kind: settings, Width: 24, Description: "From the header of the log.", Empty: omitIfEmpty},
		}},
	}
}
