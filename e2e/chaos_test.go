package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tachograph/tacho/internal/tachotest"
)

var (
	chaosKills   = flag.Int("chaos.kills", 12, "how often the chaos test kills Tacho, its ClickHouse or an agent, or cuts the agents off")
	chaosRecords = flag.Int("chaos.records", 18_000, "how many distinct records it writes meanwhile")
	chaosSeed    = flag.Uint64("chaos.seed", 1, "the seed of its choices")
)

// Each writer makes the same number of records, numbered from 0.
const (
	usageFileWriters    = 3
	usagePosters        = 2
	logWriters          = 4
	chaosAgents         = 2
	chaosWriters        = usageFileWriters + usagePosters + logWriters
	heartbeatsPerEngine = 100
	linesPerBoot        = 400
)

type chaos struct {
	*machine
	perWriter int
	kills     atomic.Int64
	rotations atomic.Int64
	usageFile sync.Mutex

	// live is nil while no daemon holds a port.
	live   atomic.Pointer[daemon]
	agents [chaosAgents]*daemon
	// network is between the agents and the daemon.
	network *relay
}

// The kinds of strike.
const (
	killDaemon = iota
	killClickHouse
	killBoth
	killAgent
	cutAgents
	loseAnswers
	kindsOfStrike
)

// folderOf says who reads a writer's files. Each agent has a log writer, and the first also a usage writer.
func folderOf(writer int) string {
	switch {
	case writer == 0:
		return "agent0/"
	case writer >= chaosWriters-chaosAgents:
		return fmt.Sprintf("agent%d/", chaosWriters-1-writer)
	}
	return ""
}

func (c *chaos) startDaemon() *daemon {
	d := c.serve("usage_stats.json", "logs/*.log")
	c.live.Store(d)
	c.network.leadTo(d.address())
	return d
}

func (c *chaos) startAgent(n int) {
	folder := fmt.Sprintf("agent%d/", n)
	c.agents[n] = c.agent("http://"+c.network.address, "--data-dir", folder+"data", folder+"usage_stats.json", folder+"logs/*.log")
}

// TestChaos kills Tacho, its ClickHouse and its agents at random moments, and breaks the agents' connections,
// under writers, rotations and POSTs. Then it counts what was lost and what was doubled.
func TestChaos(t *testing.T) {
	t.Parallel()
	c := &chaos{machine: newMachine(t), perWriter: *chaosRecords / chaosWriters}
	c.network = newRelay(t, "")
	d := c.startDaemon()
	for n := range c.agents {
		c.startAgent(n)
	}

	var writers sync.WaitGroup
	for i := range chaosWriters {
		random := rand.New(rand.NewPCG(*chaosSeed, uint64(i+1)))
		writers.Go(func() {
			switch {
			case i < usageFileWriters:
				c.writeUsage(i, random)
			case i < usageFileWriters+usagePosters:
				c.postUsage(i, random)
			default:
				c.writeLog(i, random)
			}
		})
	}

	var daemonKills, serverKills, agentKills, cuts int
	var strikes []int
	for random := rand.New(rand.NewPCG(*chaosSeed, 0)); c.kills.Load() < int64(*chaosKills); strikes = strikes[1:] {
		if random.IntN(4) > 0 { // the others strike during start-up and recovery
			d.Await("SELECT 1", "1")
		}
		time.Sleep(time.Duration(random.IntN(1500)) * time.Millisecond)
		for _, process := range append(c.agents[:], d) {
			if !process.Running() {
				t.Fatalf("%s ended by itself:\n%s", process.Cmd, process.Said())
			}
		}
		if len(strikes) == 0 {
			strikes = random.Perm(kindsOfStrike)
		}
		switch strike := strikes[0]; strike {
		case killAgent:
			n := random.IntN(chaosAgents)
			c.agents[n].Kill()
			c.startAgent(n)
			agentKills++
		case cutAgents, loseAnswers:
			if c.network.deaf.Store(true); strike == cutAgents {
				c.network.down()
			}
			time.AfterFunc(time.Duration(500+random.IntN(2000))*time.Millisecond, c.network.up)
			cuts++
		default:
			if strike != killDaemon && c.signalEmbedded(syscall.SIGKILL) {
				serverKills++
			} else {
				strike = killDaemon
			}
			if strike != killClickHouse {
				c.live.Store(nil)
				d.Kill()
				d = c.startDaemon()
				daemonKills++
			}
		}
		c.kills.Add(1)
	}
	writers.Wait()
	t.Logf("seed %d: %d records, %d rotations, %d strikes (%d kills of Tacho, %d of ClickHouse, %d of agents, %d faults of their network)",
		*chaosSeed, c.perWriter*chaosWriters, c.rotations.Load(), c.kills.Load(), daemonKills, serverKills, agentKills, cuts)
	c.verify(d)
	for _, a := range c.agents {
		a.Stop() // while their daemon still runs
	}
}

func (c *chaos) verify(d *daemon) {
	usage := c.perWriter * (usageFileWriters + usagePosters)
	engines := (c.perWriter + heartbeatsPerEngine - 1) / heartbeatsPerEngine * (usageFileWriters + usagePosters)
	usageRows := fmt.Sprintf(`SELECT %d - uniqExact(uuid, time) AS lost, count() - uniqExact(uuid, time) AS doubled
		FROM (SELECT uuid, time FROM heartbeats UNION ALL SELECT uuid, started_at FROM engines WHERE start_seen)`, usage)
	logRows := fmt.Sprintf(`SELECT %d - uniqExact(message) AS lost, count() - uniqExact(message) AS doubled
		FROM logs WHERE match(message, ' writer \\d+ line \\d+ ends here$')`, c.perWriter*logWriters)

	// The views show a start only once it is derived, and what is left to derive and to merge grows with the kills.
	ended, shown := time.Now(), ""
	for time.Since(ended) < patience+time.Duration(*chaosKills)*time.Second/2 {
		if now := d.Query("SELECT count(), countIf(start_seen), (SELECT count() FROM heartbeats) FROM engines"); now != shown {
			shown = now
			c.Logf("%.0f s after the last write: engines, starts and heartbeats are %s of %d, %[3]d and %d", time.Since(ended).Seconds(), now, engines, usage-engines)
		}
		if strings.HasPrefix(d.Query(usageRows), "0 ") && strings.HasPrefix(d.Query(logRows), "0 ") {
			break
		}
		time.Sleep(200 * time.Millisecond)
	}
	// Doubles could still be on their way while anything is being read again.
	for _, process := range append(c.agents[:], d) {
		process.AwaitMetric("tacho_behind_bytes", zero)
	}
	d.AwaitMetric("tacho_spool_bytes", zero)
	for name, sql := range map[string]string{"usage records": usageRows, "log lines": logRows} {
		lost, doubled, _ := strings.Cut(d.Query(sql), " ")
		if c.Logf("%s: %s lost, %s doubled", name, lost, doubled); lost != "0" || doubled != "0" {
			c.Fail()
		}
	}
	d.Await("SELECT count(), sum(heartbeats) FROM engines", fmt.Sprint(engines, usage-engines))
	d.Await("SELECT path, offset, message FROM logs WHERE NOT endsWith(message, 'ends here') LIMIT 5", "")
	d.Await("SELECT path, offset, reason FROM rejects LIMIT 5", "")

	uncut := newMachine(c.TB)
	uncut.run("import", c.path("uncut"))
	for view, order := range map[string]string{"boots": "first_offset", "engine_stats": "offset", "logs": "offset"} {
		rows := func(m *machine) []string {
			table := m.run("sql", "--format=csv", "SELECT * EXCEPT path FROM "+view+" ORDER BY source_id, "+order)
			return slices.Collect(strings.Lines(table))[1:]
		}
		want := rows(uncut)
		tachotest.Eventually(c, "the difference in "+view, "", func() string { return firstDifferences(want, rows(c.machine)) })
		c.Logf("%s: %d rows, equal to those of the uncut logs, ids included", view, len(want))
	}
	d.Await("SELECT countIf(cause = 'cuda_oom' AND outcome = 'crashed') FROM boots", fmt.Sprint(c.perWriter/linesPerBoot*logWriters))
}

func firstDifferences(want, got []string) string {
	var found []string
	for i := range min(len(want), len(got)) {
		if want[i] != got[i] {
			found = append(found, fmt.Sprintf("row %d: %s in place of %s", i, got[i], want[i]))
		}
	}
	if len(found) == 0 && len(got) == len(want) {
		return ""
	}
	return fmt.Sprintf("%d rows for %d, %d unequal: %s", len(got), len(want), len(found), strings.Join(found[:min(len(found), 6)], "; "))
}

// chunks spreads a writer's records over all the kills, a few at a time.
func (c *chaos) chunks(random *rand.Rand, record func(n int) string, write func(text string)) {
	for n := 0; n < c.perWriter && !c.Failed(); time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond) {
		var text strings.Builder
		allowed := c.perWriter * int(c.kills.Load()+1) / (*chaosKills + 1)
		for end := min(n+1+random.IntN(20), allowed); n < end; n++ {
			text.WriteString(record(n) + "\n")
		}
		if text.Len() > 0 {
			write(text.String())
		}
	}
}

func usageRecords(writer int) func(n int) string {
	return func(n int) string {
		uuid := fmt.Sprintf("%08x-0000-4000-8000-%012d", uint32(n/heartbeatsPerEngine)*2654435761, writer)
		if n%heartbeatsPerEngine == 0 {
			return start(uuid)
		}
		return heartbeat(uuid, n%heartbeatsPerEngine)
	}
}

// writeUsage shares one file with the other writers and, like vLLM, reopens it
// for each write. It posts some records too, without retrying.
func (c *chaos) writeUsage(writer int, random *rand.Rand) {
	name := folderOf(writer) + "usage_stats.json"
	c.chunks(random, usageRecords(writer), func(text string) {
		c.usageFile.Lock()
		c.append(name, text)
		if random.IntN(c.rotationOdds()) == 0 {
			rotated := c.rotatedName(name)
			c.check(os.Rename(c.path(name), rotated))
			c.maybeCompress(random, rotated)
		}
		c.usageFile.Unlock()
		if random.IntN(10) == 0 {
			c.post(text)
		}
	})
}

// postUsage sends each record until it is acknowledged, and never after that.
func (c *chaos) postUsage(writer int, random *rand.Rand) {
	c.chunks(random, usageRecords(writer), func(text string) {
		for !c.post(text) && !c.Failed() {
			time.Sleep(20 * time.Millisecond)
		}
	})
}

func (c *chaos) post(text string) bool {
	d := c.live.Load()
	if d == nil {
		return false
	}
	status, _ := d.Request(http.MethodPost, "/v1/usage?host=chaos", text)
	return status == http.StatusOK
}

// chaosLine is a line of a server that starts, serves and crashes, again and again. Ten lines take a second.
func chaosLine(writer, n int) string {
	text := "a request"
	switch n % linesPerBoot {
	case 0:
		text = "vLLM API server version 0.11.0 "
	case 20:
		text = fmt.Sprintf("Initializing a V1 LLM engine (v0.11.0) with config: model='m%d',", writer)
	case 40:
		text = "Application startup complete."
	case 100, 200, 300:
		text = "Avg prompt throughput: 1.0 tokens/s,"
	case linesPerBoot - 1:
		text = "torch.OutOfMemoryError: CUDA out of memory."
	}
	at := time.Unix(0, epoch).UTC().Add(time.Duration(n) * time.Second / 10)
	return fmt.Sprintf("INFO %s [chaos.py:1] %s writer %d line %d ends here", at.Format("01-02 15:04:05"), text, writer, n)
}

// writeLog cuts its writes in mid-line, and rotates by renaming or by copying and truncating.
func (c *chaos) writeLog(writer int, random *rand.Rand) {
	name := fmt.Sprintf("%slogs/writer%d.log", folderOf(writer), writer)
	c.chunks(random, func(n int) string { return chaosLine(writer, n) }, func(text string) {
		c.append(fmt.Sprintf("uncut/writer%d.log", writer), text)
		cut := random.IntN(len(text))
		c.append(name, text[:cut])
		if random.IntN(60) == 0 {
			time.Sleep(time.Second) // long enough for the half line to be stored
		}
		if random.IntN(c.rotationOdds()) != 0 {
			c.append(name, text[cut:])
			return
		}
		rotated := c.rotatedName(name)
		if random.IntN(2) == 0 {
			c.check(os.Rename(c.path(name), rotated))
			time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
			c.append(strings.TrimPrefix(rotated, c.home), text[cut:])
		} else {
			c.append(name, text[cut:])
			content, err := os.ReadFile(c.path(name))
			c.check(err)
			c.check(os.WriteFile(rotated, content, 0o644))
			c.check(os.Truncate(c.path(name), 0))
		}
		c.maybeCompress(random, rotated)
	})
}

// rotationOdds gives each writer about one rotation for two kills.
func (c *chaos) rotationOdds() int { return max(c.perWriter/10*2 / *chaosKills, 2) }

func (c *chaos) rotatedName(name string) string {
	return fmt.Sprint(c.path(name), "-", 20260528000000+c.rotations.Add(1))
}

func (c *chaos) maybeCompress(random *rand.Rand, path string) {
	if random.IntN(2) == 0 {
		content, err := os.ReadFile(path)
		c.check(err)
		c.check(os.WriteFile(path+".gz", []byte(tachotest.Gzipped(string(content))), 0o644))
		c.check(os.Remove(path))
	}
}

func (c *chaos) check(err error) {
	if err != nil {
		c.Error(err)
	}
}
