package query

import (
	"encoding/json"
	"io"
)

// Write prints a result that was made without the database, in one of Formats.
//
// Deprecated: Use Service.SQL or Service.Report, which write each format, or encoding/json.
func (r *Result) Write(w io.Writer, format string) error {
	out, err := newOutput(format, w, false)
	if err != nil {
		return err
	}
	err = out.begin(r.Columns)
	for i := 0; err == nil && i < len(r.Rows); i++ {
		cells := make([][]byte, len(r.Rows[i]))
		for j := 0; err == nil && j < len(cells); j++ {
			cells[j], err = json.Marshal(r.Rows[i][j])
		}
		if err == nil {
			err = out.row(cells)
		}
	}
	return out.finish(err)
}
