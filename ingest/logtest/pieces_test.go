package logtest

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tachograph/tacho/ingest"
	"github.com/tachograph/tacho/ingest/internal/format/logs"
	"github.com/tachograph/tacho/ingest/internal/rows"
	"github.com/tachograph/tacho/ingest/internal/sink"
	"github.com/tachograph/tacho/ingest/internal/stream"
	"github.com/tachograph/tacho/internal/store"
	"github.com/tachograph/tacho/internal/tachotest"
)

// randomLog strings together cases of every kind, some flattened, wrapped or dated in another year.
func randomLog(random *rand.Rand) string {
	parts := []string{deployments, acceptances, "2024-03-04 09:00:00 INFO a dated line\n"}
	for _, cases := range []map[string]bootCase{outcomes, beginnings, capacities, coldStarts, lifetimes, readings} {
		for _, c := range cases {
			parts = append(parts, script(c.log))
		}
	}
	slices.Sort(parts)
	random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	log := fmt.Sprintln("log", random.Uint64())
	for _, part := range parts {
		switch random.IntN(10) {
		case 0:
			part = strings.ReplaceAll(part, "\n", " ") + "\n"
		case 1:
			whole := part
			part = ""
			for line := range strings.Lines(whole) {
				cut := random.IntN(len(line))
				part += "2024-03-04T09:00:00Z stdout P " + line[:cut] + "\n2024-03-04T09:00:00Z stdout F " + line[cut:]
			}
		}
		log += part
	}
	return strings.TrimSuffix(log, "\n")
}

// feedInPieces follows a log that grows by random amounts. After each, only the saved state survives.
func feedInPieces(t *testing.T, db *store.DB, options logs.Options, origin rows.Origin, log string, random *rand.Rand) {
	t.Helper()
	const pieces = 8
	lengths := []int{len(log)}
	for range pieces - 1 {
		lengths = append(lengths, 1+random.IntN(len(log)))
	}
	slices.Sort(lengths)
	var saved []byte
	for _, length := range lengths {
		config := &stream.Config{Writer: &sink.Writer{DB: db}, Logs: options}
		s, err := config.Open(stream.Source{Origin: origin, ModTime: fileTime}, saved)
		var batch rows.Batch
		for before := int64(length) + 1; err == nil && s.Offset() < before; {
			before = s.Offset()
			err = s.Feed(t.Context(), &batch, []byte(log[before:length]), stream.Idle)
		}
		if err == nil {
			err = config.Writer.Write(t.Context(), &batch)
		}
		if err != nil {
			t.Fatal(err)
		}
		// One time in four the checkpoint is lost, and the piece is read again.
		if random.IntN(4) > 0 {
			saved = s.State()
		}
	}
}

func TestPiecesAndRestartsGiveWhatOneImportGives(t *testing.T) {
	rules, err := logs.LoadRules("")
	if err != nil {
		t.Fatal(err)
	}
	whole, pieced := tachotest.DB(t), tachotest.DB(t)
	for seed := range uint64(4) {
		random, matchedOnly := rand.New(rand.NewPCG(seed, 1)), seed%2 == 1
		log, path := randomLog(random), filepath.Join(t.TempDir(), "log")
		writeFile(t, path, log)
		importAll(t, whole, ingest.Options{Host: "h", MatchedLinesOnly: matchedOnly}, path)
		feedInPieces(t, pieced, logs.Options{Rules: rules, MatchedOnly: matchedOnly}, rows.Origin{Host: "h", Rank: rows.Stated, Path: path}, log, random)
	}
	for _, view := range []string{"logs", "boots", "engine_stats", "runs", "stages", "gates", "measurements"} {
		query := "SELECT toJSONString(tuple(*)) AS row FROM " + view + " ORDER BY row"
		want := lines(t, whole, query)
		if len(want) == 0 {
			t.Errorf("%s is empty", view)
		}
		expect(t, pieced, query, want...)
	}
}
