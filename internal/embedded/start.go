package embedded

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tachograph/tacho/internal/filesystem"
	"github.com/tachograph/tacho/internal/store"
)

const (
	startLimit     = 2 * time.Minute
	maxOutputShown = 2000
)

// start launches a server and fills in held. The caller has the start lock.
func (s *Server) start(ctx context.Context, held *hold) error {
	const attempts = 3
	for attempt := 1; ; attempt++ {
		err := s.startOnce(ctx, held)
		// A port that was free when chosen can be taken before the server binds it.
		if err == nil || attempt == attempts || !strings.Contains(err.Error(), "Address already in use") {
			return err
		}
		_ = held.lifeline.Close()
	}
}

func (s *Server) startOnce(ctx context.Context, held *hold) error {
	library, err := Library(ctx, s.options.Library, s.options.Progress)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()

	// This waits for a server that is still shutting down.
	alive, err := filesystem.Lock(ctx, s.path(aliveLockFile))
	if err != nil {
		return fmt.Errorf("an earlier ClickHouse (process %d) has not left: %w", held.process.PID, err)
	}
	defer func() { _ = alive.Close() }()

	if s.options.Port != 0 {
		held.process.TCPPort = s.options.Port
	}
	if err := choosePorts(&held.process.TCPPort, &held.process.HTTPPort); err != nil {
		return err
	}
	if err := s.spawn(held, library, alive); err != nil {
		return fmt.Errorf("cannot start the embedded ClickHouse: %w", err)
	}
	if err := writeJSON(s.path(processFile), held.process); err != nil {
		return err
	}
	defer func() { _ = os.Remove(s.configPath()) }() // read once, and SQL could read it too
	return s.awaitListening(ctx, held)
}

func (s *Server) configPath() string { return filepath.Join(s.StorageDir(), "config.xml") }

func (s *Server) spawn(held *hold, library string, alive *os.File) error {
	config := s.configPath()
	if err := s.writeConfig(config); err != nil {
		return err
	}
	// A new FIFO, so that commands that held the last server's see it as dead.
	fifo := s.path(lifelineFile)
	_ = os.Remove(fifo)
	if err := unix.Mkfifo(fifo, 0o600); err != nil {
		return fmt.Errorf("create %s: %w", fifo, err)
	}
	serverEnd, err := os.OpenFile(fifo, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer func() { _ = serverEnd.Close() }()
	if held.lifeline, err = os.OpenFile(fifo, os.O_WRONLY, 0); err != nil {
		return err
	}
	_ = os.Rename(s.path(outputFile), s.path(outputFile+".1"))
	output, err := os.OpenFile(s.path(outputFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = output.Close() }()

	executable, err := ownExecutable()
	if err != nil {
		return err
	}
	child := exec.Command(executable, childArgument, library, s.options.DataDir,
		"--config-file="+config, "--path="+s.StorageDir(), "--listen_host=127.0.0.1",
		"--tcp_port="+strconv.Itoa(held.process.TCPPort), "--http_port="+strconv.Itoa(held.process.HTTPPort))
	child.Args[0] = os.Args[0]
	child.Dir = s.StorageDir()
	child.Env = []string{"TZ=UTC", "TERM=dumb", "HOME=" + s.StorageDir(), "TMPDIR=" + s.StorageDir()} // none of this process's secrets
	child.Stdout, child.Stderr = output, output
	child.ExtraFiles = []*os.File{serverEnd, alive}
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C in one command must not stop it for the others
	if err := child.Start(); err != nil {
		return err
	}
	held.process.PID = child.Process.Pid
	go func() { _ = child.Wait() }()
	return nil
}

// ownExecutable still works after an upgrade has replaced the file.
func ownExecutable() (string, error) {
	path, err := os.Executable()
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return exec.LookPath("/proc/self/exe")
	}
	return path, nil
}

// choosePorts keeps each port that is free, so that saved client settings go
// on working, and replaces the others.
func choosePorts(ports ...*int) error {
	for _, port := range ports {
		listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(*port))
		if err != nil {
			listener, err = net.Listen("tcp", "127.0.0.1:0")
		}
		if err != nil {
			return fmt.Errorf("no free port on loopback: %w", err)
		}
		defer func() { _ = listener.Close() }()
		*port = listener.Addr().(*net.TCPAddr).Port
	}
	return nil
}

// awaitListening judges by the socket, because some failures only print and return no error.
func (s *Server) awaitListening(ctx context.Context, held *hold) error {
	for held.alive() {
		conn, err := net.DialTimeout("tcp", held.process.Address(), time.Second)
		if err == nil {
			return conn.Close()
		}
		select {
		case <-time.After(2 * time.Millisecond):
		case <-ctx.Done():
			return s.startError(ctx.Err())
		}
	}
	return s.startError(errors.New("it exited"))
}

func (s *Server) startError(cause error) error {
	output, _ := os.ReadFile(s.path(outputFile))
	output = bytes.TrimSpace(output[max(0, len(output)-maxOutputShown):])
	return store.SetupErrorf("the embedded ClickHouse did not start: %w. Its output (%s):\n%s", cause, s.path(outputFile), output)
}
