package console

import (
	"slices"
	"strconv"

	"github.com/tachograph/tacho/dashboards"
)

// paletteSize is the number of classes c0, c1… in console.css.
const paletteSize = 20

var tones = dashboards.Tones()

// palette gives the CSS class that colours a name. It lists every architecture
// in the database, so that each keeps its colour whatever a page selects.
type palette []string

func (p palette) architecture(name string) string {
	if i := slices.Index(p, name); i >= 0 {
		return numberedColor(i)
	}
	return string(dashboards.Muted)
}

// series colours the names of one chart, which came from the given column.
func (p palette) series(column string, names []string) []string {
	colors := make([]string, len(names))
	for i, name := range names {
		switch {
		case column == "architecture":
			colors[i] = p.architecture(name)
		case tones[name] != "":
			colors[i] = string(tones[name])
		default:
			colors[i] = numberedColor(i)
		}
	}
	return colors
}

func numberedColor(i int) string { return "c" + strconv.Itoa(i%paletteSize) }
