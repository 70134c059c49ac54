package rows

import (
	"testing"
	"time"

	"github.com/tachograph/tacho/ingest/internal/format/logs"
)

func TestALineThatOneWriteDerivesTwiceHasTwoVersions(t *testing.T) {
	var l Logs
	l.Begin(time.Now())
	l.Line(&logs.Record{})
	l.Again()
	l.Line(&logs.Record{})
	if versions := l.lines.place.version; versions[0] >= versions[1] {
		t.Errorf("the versions are %v", versions)
	}
}
