package tachotest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/tachograph/tacho/internal/store"
)

// Run runs a program in the repository's top folder, and ends the test if it fails.
func Run(t testing.TB, name string, args ...string) {
	t.Helper()
	command := exec.Command(name, args...)
	command.Dir = Root()
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
}

// On returns the arguments that run a command of the binary on a database from DB.
func On(db *store.DB, command string, args ...string) []string {
	return append([]string{command, "--data-dir", DataDir(), "--database", db.Name()}, args...)
}

// Import runs `tacho import` on a database from DB.
func Import(t testing.TB, db *store.DB, args ...string) {
	t.Helper()
	Run(t, Binary(t), On(db, "import", args...)...)
}

var printedURL = regexp.MustCompile(`(http://127\.0\.0\.1:\d+)\D`)

// Serve runs `tacho serve` or `tacho demo` on a free port, with more environment, and returns the address that it
// prints. It runs until stop is called or the test ends, and must then exit cleanly.
func Serve(t testing.TB, env []string, args ...string) (url string, stop func() error) {
	t.Helper()
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	Must(t, err)
	defer output.Close()
	printed := func() string {
		text, _ := os.ReadFile(output.Name())
		return string(text)
	}
	command := exec.Command(Binary(t), append(args, "--listen", "127.0.0.1:0")...)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), env...), output, output
	Must(t, command.Start())

	var failure error
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		if err := command.Wait(); err != nil {
			failure = fmt.Errorf("%s: %w\n%s", command, err, printed())
		}
	}()
	stop = func() error {
		_ = command.Process.Signal(os.Interrupt)
		<-exited
		return failure
	}
	t.Cleanup(func() { Must(t, stop()) })

	// A demo imports its whole fleet first.
	for timeout := time.After(5 * patience); ; {
		if match := printedURL.FindStringSubmatch(printed()); match != nil {
			return match[1], stop
		}
		select {
		case <-exited:
			t.Fatalf("%s ended before it listened", command)
		case <-timeout:
			t.Fatalf("%s does not listen:\n%s", command, printed())
		case <-time.After(20 * time.Millisecond):
		}
	}
}
