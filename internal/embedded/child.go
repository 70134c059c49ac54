package embedded

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/creack/pty"
	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/tachograph/tacho/internal/shrink"
)

const (
	childArgument = "embedded-clickhouse"
	lifelineFD    = 3
	aliveFD       = 4

	// shutdownLimit bounds a clean shutdown. Acknowledged rows are already on
	// disk, so cutting it short loses nothing.
	shutdownLimit = 2 * time.Second

	// serveQuery keeps `clickhouse local` serving until a descriptor reaches its end.
	serveQuery = "SYSTEM START LISTEN HTTP; SYSTEM START LISTEN TCP; SELECT count() FROM file(%d, LineAsString) FORMAT Null"
)

// RunIfChild turns this process into the server, and never returns, if Join
// started it for that. Every binary that opens a Server calls it first.
func RunIfChild() {
	if len(os.Args) < 4 || os.Args[1] != childArgument {
		return
	}
	// Without the lifeline these are a user's arguments, which must not choose a library to load.
	var lifeline unix.Stat_t
	if unix.Fstat(lifelineFD, &lifeline) != nil || lifeline.Mode&unix.S_IFMT != unix.S_IFIFO {
		return
	}
	if err := host(os.Args[2], os.Args[3], os.Args[4:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	// The last command waits for this lock, and need not wait until the system has taken back the memory.
	_ = unix.Close(aliveFD)
	// Not os.Exit: the library's destructors are slow and have nothing left to save.
	syscall.Exit(0)
}

func host(library, dataDir string, arguments []string) error {
	// A service manager signals every process of the unit at once, and the
	// commands need the server until they have flushed.
	signal.Ignore(syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	startLock, err := os.Open(filepath.Join(dataDir, startLockFile))
	if err != nil {
		return err
	}
	// A socket, because unlike a pipe SQL cannot reopen it through /proc.
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	go func() {
		awaitLastCommand(startLock)
		_ = unix.Close(ends[1])
		time.Sleep(shutdownLimit)
		syscall.Exit(0)
	}()

	shrink.UnmapProgram() // or a daemon with the same file cannot let go of it
	clickhouse, err := Load(library)
	if err != nil {
		return err
	}
	arguments = append(arguments, poseAsInteractive()...)
	if err := confine(filepath.Join(dataDir, storageDir), library); err != nil {
		return fmt.Errorf("confine ClickHouse to its folder: %w", err)
	}
	return clickhouse(append(arguments, "--query", fmt.Sprintf(serveQuery, ends[0]))...)
}

// poseAsInteractive makes standard input a terminal, where the system has one
// to give. Unless it is interactive, `clickhouse local` aborts when any
// connection ends in an exception, as one with a wrong password does. The
// terminal is hung up already, so the prompt that follows serveQuery ends at once.
func poseAsInteractive() (arguments []string) {
	terminal, otherEnd, err := pty.Open()
	if err != nil {
		return nil
	}
	if errors.Join(unix.Dup2(int(terminal.Fd()), 0), terminal.Close(), otherEnd.Close()) != nil {
		return nil
	}
	return []string{"--interactive", "--progress=off", "--progress-table=off", "--disable_suggestion", "--history_file=/dev/null"}
}

// awaitLastCommand returns once no command holds the lifeline and none can join.
func awaitLastCommand(startLock *os.File) {
	_ = unix.SetNonblock(lifelineFD, true)
	for {
		_, _ = unix.Poll([]unix.PollFd{{Fd: lifelineFD, Events: unix.POLLIN}}, -1)
		if unix.Flock(int(startLock.Fd()), unix.LOCK_EX) != nil {
			continue
		}
		n, err := unix.Read(lifelineFD, make([]byte, 1))
		if n == 0 && err == nil {
			_ = unix.Close(lifelineFD)
			_ = startLock.Close()
			return
		}
		_ = unix.Flock(int(startLock.Fd()), unix.LOCK_UN)
	}
}

// Load opens the library in this process and returns `clickhouse local`, to be run once.
func Load(library string) (func(arguments ...string) error, error) {
	handle, err := purego.Dlopen(library, purego.RTLD_LAZY)
	if err != nil {
		return nil, fmt.Errorf("load the ClickHouse library: %w", err)
	}
	var (
		setSignalHandlers func(enabled int32)
		run               func(argc int32, argv **byte) uintptr
		resultError       func(result uintptr) string
	)
	for name, function := range map[string]any{
		"chdb_set_signal_handlers_enabled": &setSignalHandlers,
		"chdb_query_cmdline":               &run,
		"chdb_result_error":                &resultError,
	} {
		symbol, err := purego.Dlsym(handle, name)
		if err != nil {
			return nil, fmt.Errorf("%s is not chDB %s: it lacks %s", library, Version, name)
		}
		purego.RegisterFunc(function, symbol)
	}
	setSignalHandlers(0)

	return func(arguments ...string) error {
		argv, err := syscall.SlicePtrFromStrings(append([]string{"clickhouse"}, arguments...))
		if err != nil {
			return err
		}
		result := run(int32(len(argv)-1), &argv[0])
		runtime.KeepAlive(argv)
		if result != 0 && resultError(result) != "" {
			return errors.New(resultError(result))
		}
		return nil
	}, nil
}
