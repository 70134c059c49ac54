package tail

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/tachograph/tacho/internal/tachotest"
)

// eachPattern runs a test with app.log named by itself, by a glob and by its folder.
func eachPattern(t *testing.T, test func(*rig)) {
	for name, pattern := range map[string]string{"file": "app.log", "glob": "**/app.lo[g]", "folder": "."} {
		t.Run(name, func(t *testing.T) { test(newRig(t, pattern)) })
	}
}

func TestRenamedFileIsDrainedWhileItsWriterGoesOn(t *testing.T) {
	for _, rotated := range []string{"app.log.1", "unrelated-name", "archive/app.log"} {
		r := newRig(t, "app.log")
		old := r.writer("app.log")
		r.write(old, 3)
		r.settle()
		r.must(os.Mkdir(r.path("archive"), 0o755))
		r.rename("app.log", rotated)
		r.append("app.log", r.lines(2))
		for range 3 {
			r.write(old, 2)
			r.step(30 * time.Second)
		}
		r.wantOnce()
	}
}

func TestTwoRotationsBetweenPolls(t *testing.T) {
	for _, names := range [][2]string{{"app.log.2", "app.log.1"}, {"app.log-20260130", "app.log-20260131"}, {"app.2.log", "app.1.log"}} {
		for _, down := range []bool{false, true} {
			r := newRig(t, "app.log")
			r.append("app.log", r.lines(3))
			r.settle()
			for _, rotated := range names {
				r.append("app.log", r.lines(3))
				r.rename("app.log", rotated)
			}
			r.append("app.log", r.lines(3))
			if down {
				r.restart()
			}
			r.wantOnce()
			for _, name := range r.store.names {
				if name != r.path("app.log") {
					t.Errorf("a rotation was attributed to %s", name)
				}
			}
		}
	}
}

func TestRotationWhileDown(t *testing.T) {
	for _, rotated := range []string{"app.log.1", "before-upgrade.txt"} {
		eachPattern(t, func(r *rig) {
			old := r.writer("app.log")
			r.write(old, 200)
			r.settle()
			r.write(old, 3)
			r.rename("app.log", rotated)
			r.append("app.log", r.lines(3))
			r.restart()
			r.wantOnce()

			r.write(old, 3)
			r.restart()
			r.wantOnce()
		})
	}
}

func TestNeighboursAreNotTakenForRotations(t *testing.T) {
	r := newRig(t, "app.log")
	r.append("app.log", r.lines(3))
	r.settle()
	for _, name := range []string{"app-2.log", "app.log.bak", "app.logger", "other.log.1"} {
		r.append(name, "not asked for\n")
	}
	r.rename("app.log", "app.log.1")
	r.wantOnce()
}

func TestCopyTruncate(t *testing.T) {
	for _, copied := range []string{"app.log.1", "app-copy.log"} {
		eachPattern(t, func(r *rig) {
			r.append("app.log", r.lines(200))
			r.settle()
			r.append("app.log", r.lines(3))
			r.copyTruncate("app.log", copied)
			r.append("app.log", r.lines(2))
			if copied == "app.log.1" {
				r.wantOnce()
			}
			r.wantAll()
		})
	}
}

func TestTruncatedAndRegrownWithTheSameFirstBytes(t *testing.T) {
	r := newRig(t, "app.log")
	banner := strings.Repeat("=", 2*proofBytes)
	r.append("app.log", banner+"\n"+r.lines(5))
	r.settle()
	r.must(os.Truncate(r.path("app.log"), 0))
	r.append("app.log", banner+"\n"+r.lines(50))
	r.wantOnce(banner, banner)
}

func TestUnfinishedLineReplacedAfterTruncation(t *testing.T) {
	r := newRig(t, "app.log")
	r.append("app.log", "last words")
	r.settle()
	r.must(os.Truncate(r.path("app.log"), 0))
	r.append("app.log", r.lines(1))
	r.wantOnce("last words")
}

func TestReusedInodeIsReadFromItsStart(t *testing.T) {
	r := newRig(t, "*.log")
	r.append("a.log", r.lines(5))
	r.settle()
	// No filesystem promises reuse, so the inode is given its new life by hand.
	r.rename("a.log", "b.log")
	r.must(os.WriteFile(r.path("b.log"), []byte(r.lines(9)), 0o644))
	r.restart()
	r.wantOnce()
	if name := r.status("b.log").Name; name != r.path("b.log") {
		t.Errorf("the new file is attributed to %s", name)
	}
}

func TestCompressingARotatedFileAddsNothingTwice(t *testing.T) {
	for _, down := range []bool{false, true} {
		eachPattern(t, func(r *rig) {
			r.append("app.log", r.lines(30_000))
			r.settle()
			r.append("app.log", r.lines(3))
			r.rename("app.log", "app.log.1")
			r.compress("app.log.1")
			if down {
				r.restart()
			}
			r.wantOnce()

			r.rename("app.log.1.gz", "app.log.2.gz")
			r.restart()
			r.wantOnce()
			if s := r.status("app.log.2.gz"); s.Read != s.Size || s.Open {
				r.Errorf("a finished archive has status %+v", s)
			}
		})
	}
}

func TestArchiveThatIsStillBeingWritten(t *testing.T) {
	r := newRig(t, ".")
	packed := tachotest.Gzipped(r.lines(50_000))
	r.append("a.gz", packed[:len(packed)/2])
	r.settle()
	if err := r.status("a.gz").Err; err == nil || len(r.got()) == 0 {
		t.Fatalf("half an archive gave %d lines and error %v", len(r.got()), err)
	}
	r.append("a.gz", packed[len(packed)/2:])
	r.step(retryAfter)
	r.wantOnce()
	r.must(r.status("a.gz").Err)
}

func TestResumingDeepInAnArchiveDelaysNoOtherFile(t *testing.T) {
	r := newRig(t, "app.log")
	r.append("app.log", strings.Repeat(strings.Repeat("x", 99_999)+"\n", 5*skipBytes/2/100_000))
	r.settle()
	clear(r.store.stored)
	r.append("app.log", r.lines(1))
	r.rename("app.log", "app.log.1")
	r.compress("app.log.1")
	r.restart()
	r.step(time.Second)
	r.step(time.Second)
	r.append("app.log", "fresh\n")
	r.step(0)
	r.compare(r.got(), []string{"fresh"})
	r.wantOnce("fresh")
}

func TestArchiveWithTheSameHeadAsALostFile(t *testing.T) {
	r := newRig(t, "app.log")
	banner := strings.Repeat("=", 2*proofBytes)
	r.append("app.log", banner+"\n"+r.lines(500))
	r.settle()
	r.must(os.Remove(r.path("app.log")))
	r.append("app.log.1.gz", tachotest.Gzipped(banner+"\n"+r.lines(600)))
	r.restart()
	r.wantOnce(banner, banner)
}

func TestFileReplacedByALongerCopy(t *testing.T) {
	r := newRig(t, "app.log")
	r.append("app.log", r.lines(200))
	r.settle()
	r.append(".partial", string(r.read("app.log"))+r.lines(5))
	r.rename(".partial", "app.log")
	r.wantOnce()
	r.step(holdDeleted)
	r.wantOnce()
}

func TestRetargetedSymlink(t *testing.T) {
	r := newRig(t, "current.log")
	first := r.writer("pods/0.log")
	r.write(first, 3)
	r.must(os.Symlink("pods/0.log", r.path("current.log")))
	r.settle()
	r.append("pods/1.log", r.lines(3))
	r.must(os.Symlink("pods/1.log", r.path("next")))
	r.rename("next", "current.log")
	r.write(first, 1)
	r.wantOnce()
}

func TestNULsAfterTruncationAreSkipped(t *testing.T) {
	r := newRig(t, "app.log")
	noAppend := r.open("app.log", 0)
	defer noAppend.Close()
	for i := range 3 {
		r.write(noAppend, 300)
		r.settle()
		r.write(noAppend, 2)
		r.copyTruncate("app.log", fmt.Sprint("app.log.", i))
		r.compress(fmt.Sprint("app.log.", i))
	}
	r.write(noAppend, 2)
	r.wantOnce()
	if s := r.status("app.log"); s.Read != s.Size {
		t.Errorf("read %d of %d bytes", s.Read, s.Size)
	}
}

func TestDeletedFileIsDrainedThenReleased(t *testing.T) {
	r := newRig(t, "app.log")
	w := r.writer("app.log")
	r.write(w, 2)
	r.settle()
	r.must(os.Remove(r.path("app.log")))
	r.write(w, 2)
	r.step(time.Second)
	r.write(w, 2)
	_, err := w.WriteString("cut off")
	r.must(err)
	r.wantOnce("cut off")
	r.step(holdDeleted)
	if len(r.Tailer.open) != 0 || len(r.files) != 0 {
		t.Errorf("still holding %+v", r.Status())
	}
}

func TestRealLogrotate(t *testing.T) {
	logrotate, err := exec.LookPath("logrotate")
	if err != nil {
		logrotate, err = exec.LookPath("/usr/sbin/logrotate")
	}
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("logrotate is not installed")
	}
	for _, options := range []string{"create", "copytruncate", "create compress", "create compress delaycompress", "copytruncate compress"} {
		t.Run(options, func(t *testing.T) {
			r := newRig(t, "logs/app.log")
			r.append("rotate.conf", fmt.Sprintf("%s {\nrotate 20\n%s\n}\n", r.path("logs/app.log"), strings.ReplaceAll(options, " ", "\n")))
			for round := range 6 {
				r.append("logs/app.log", r.lines(150))
				if round != 3 {
					r.settle()
				}
				r.append("logs/app.log", r.lines(5))
				if out, err := exec.Command(logrotate, "--force", "--state", r.path("state"), r.path("rotate.conf")).CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, out)
				}
				if round == 4 {
					r.restart()
				}
			}
			r.wantOnce()
		})
	}
}

func TestRandomRotationsAndCrashesLoseNothing(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, random := newRig(t, "app.log"), rand.New(rand.NewPCG(seed, 0))
			r.cfg.MaxOpen = 1 + random.IntN(4)
			r.restart()
			for i := range 40 {
				text := r.lines(1 + random.IntN(120))
				half := random.IntN(len(text))
				r.append("app.log", text[:half])
				if random.IntN(2) == 0 {
					r.step(time.Duration(random.IntN(1000)) * time.Millisecond)
				}
				r.append("app.log", text[half:])

				rotated, action := fmt.Sprint("app.log.", i), random.IntN(8)
				if action < 2 {
					r.rename("app.log", rotated)
				} else if action < 4 {
					r.copyTruncate("app.log", rotated)
				}
				if action < 4 && random.IntN(2) == 0 {
					r.compress(rotated)
				}
				if random.IntN(6) == 0 {
					r.restart()
				}
			}
			r.settle()
			r.step(holdDeleted)
			r.settle()
			stored := map[string]bool{}
			for _, line := range r.got() {
				stored[line] = true
			}
			for _, line := range r.written {
				if !stored[line] {
					t.Fatalf("lost %q; log:\n%s", line, &r.logged)
				}
			}
		})
	}
}
