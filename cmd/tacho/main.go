// Command tacho stores what vLLM and SGLang write about themselves in
// ClickHouse, and answers what ran, for how long, and why it stopped.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/tachograph/tacho/internal/embedded"
	"github.com/tachograph/tacho/internal/render"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	embedded.RunIfChild()
	runSamplerIfChild()
	os.Exit(run())
}

func run() int {
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	root, accepted := newRootCommand()
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(os.Stderr, "tacho:", render.Lines(err.Error()))
	if _, wrongUsage := errors.AsType[usageError](err); wrongUsage || !*accepted {
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", command.CommandPath())
		return exitUsage
	}
	return exitFailed
}

// usageError is a mistake in the command line, as opposed to a failure to carry it out.
type usageError struct{ error }

func usageErrorf(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }
