package dashboards

func fleet() Dashboard {
	return Dashboard{
		Name:        "fleet",
		Title:       "Fleet",
		Description: "What ran on your GPUs, on which versions, and what needs a look.",
		Variables:   Variables(),
		Sections: []Section{
			{Panels: []Panel{
				{
					ID: "running-now", Title: "Running now", Kind: Stat, Unit: Count, Width: 4,
					Description: "vLLM engines with a record in the last 15 minutes, whatever the time range.",
				},
				{
					ID: "starts", Title: "Starts", Kind: Stat, Unit: Count, Width: 4,
					Description: "vLLM engines that started in the time range.",
				},
				{
					ID: "gpu-hours", Title: "GPU hours", Kind: Stat, Unit: Hours, Width: 4,
					Description: "An estimate: tensor × pipeline parallel size × the time from first to last record, clipped to the range. " +
						"Engines that share a GPU each count it; one that ended before its first heartbeat counts nothing.",
				},
			}},
			{Title: "Over time", Panels: []Panel{
				{
					ID: "running-by-architecture", Title: "Running engines by architecture", Kind: TimeSeries, Unit: Count, Width: 12, Stacked: true,
					Description: "Engines known to be running at each moment. Those that live under 10 minutes send no heartbeat, and show only as starts.",
				},
				{
					ID: "running-by-version", Title: "Running engines by vLLM version", Kind: TimeSeries, Unit: Count, Width: 12, Stacked: true,
					Description: "The same engines by version. A roll-out shows as one colour giving way to another.",
				},
				{
					ID: "starts-over-time", Title: "Starts", Kind: TimeBars, Unit: Count, Width: 12, Stacked: true,
					Description: "Engine starts by architecture. A spike with no rise in running engines means short jobs or restarts.",
				},
			}},
			{Title: "Mix", Panels: []Panel{
				{
					ID: "architectures", Title: "Architectures", Kind: Table, Width: 12,
					Description: "Engines that overlap the time range, with their hours clipped to it.",
				},
				{
					ID: "versions", Title: "vLLM versions", Kind: Table, Width: 12,
					Description: "Engines that overlap the time range, newest version first.",
				},
			}},
		},
	}.withQueries()
}
