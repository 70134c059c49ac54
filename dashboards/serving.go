package dashboards

import "time"

const noScrapes = "No engine was scraped in this selection. Give tacho serve or its agents --scrape URL."

func serving() Dashboard {
	return Dashboard{
		Name:        "serving",
		Title:       "Serving",
		Description: "The traffic and latency of each workload, from the engines' own metrics. The reports compare and sizing draw conclusions from them.",
		Variables:   Variables(),
		Annotations: []Annotation{failedBoots()},
		Sections: []Section{
			{Panels: []Panel{
				{
					ID: "requests", Title: "Requests", Kind: Stat, Unit: Count, Width: 6,
					Description: "Requests that scraped engines ended, in the hours that the time range touches.",
				},
				{
					ID: "generated", Title: "Tokens generated", Kind: Stat, Unit: Count, Width: 6,
					Description: "By scraped engines, in the same hours. The Cost page adds estimates for the others.",
				},
				{
					ID: "first-token", Title: "First token, p95", Kind: Stat, Unit: Seconds, Width: 6,
					Description: "Of all those requests. It is interpolated within a bucket of the engines' histograms.",
				},
				{
					ID: "preemptions", Title: "Preemptions", Kind: Stat, Unit: Count, Width: 6, Alarming: true,
					Description: "Requests that were put back, and computed again, because the KV cache was full.",
				},
				{
					ID: "workloads", Title: "Workloads", Kind: Table, Width: 24, Empty: noScrapes,
					Description: "Busy and queued are shares of the time in which its servers were scraped.",
				},
			}},
			{Title: "Over time", Panels: []Panel{
				{
					ID: "throughput", Title: "Tokens generated", Kind: TimeSeries, Unit: TokensPerSecond, Width: 12, Empty: noScrapes, LeastInterval: time.Minute, Crowded: true,
					Description: "All replicas together, for the ten busiest workloads.",
				},
				{
					ID: "latency", Title: "First token, p95", Kind: TimeSeries, Unit: Seconds, Width: 12, Empty: noScrapes, LeastInterval: time.Minute, Crowded: true,
					Description: "For the ten workloads that were slowest for longest. It includes the time in the queue.",
				},
				{
					ID: "waiting", Title: "Requests waiting", Kind: TimeSeries, Unit: Count, Width: 12, Empty: noScrapes, LeastInterval: time.Minute, Crowded: true,
					Description: "The longest queue at any replica, for the ten workloads with the longest.",
				},
				{
					ID: "kv-usage", Title: "KV cache in use", Kind: TimeSeries, Unit: Share, Width: 12, Empty: noScrapes, LeastInterval: time.Minute, Crowded: true,
					Description: "The fullest replica, for the ten fullest workloads.",
				},
			}},
		},
	}.withQueries()
}
