package dashboards

// PluginID names Tacho's datasource plugin in Grafana.
const PluginID = "tacho-tacho-datasource"

// Format is the shape that the datasource gives to a query's rows.
type Format string

// The formats.
const (
	// FormatTable keeps rows and columns as they are.
	FormatTable Format = "table"
	// FormatTimeSeries makes one series of each number column and each combination of text columns.
	FormatTimeSeries Format = "timeseries"
	// FormatLogs makes log lines of time, message and level. Other columns become labels.
	FormatLogs Format = "logs"
	// FormatNumbers makes one number of each row's last column, labelled by the others, as an alert needs.
	FormatNumbers Format = "numbers"
)

// Format returns the shape that a panel of this kind draws.
func (k Kind) Format() Format {
	switch k {
	case TimeSeries, TimeBars:
		return FormatTimeSeries
	case Logs:
		return FormatLogs
	}
	return FormatTable
}
