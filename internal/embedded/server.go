// Package embedded runs ClickHouse as a child process that every Tacho command
// on one data folder shares.
//
// Each command holds the write end of a FIFO, the lifeline. The server leaves
// when the last end closes, which the kernel does even for a killed command.
// Joining and leaving both happen under the start lock, so a command never
// joins a server that is on its way out.
package embedded

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tachograph/tacho/internal/filesystem"
)

// DefaultMemoryLimit caps the server's memory unless Options says otherwise.
const DefaultMemoryLimit = 4 << 30

// Names in the data folder. The server itself can reach only storageDir.
const (
	storageDir      = "engine"
	credentialsFile = "credentials.json"
	processFile     = "engine.json"
	outputFile      = "engine.log"
	lifelineFile    = "engine.fifo"
	startLockFile   = "engine.lock"
	aliveLockFile   = "engine.alive" // locked by the server for as long as it runs
	usersLockFile   = "engine.users" // share-locked by each command that has joined
)

// Options says where and how the server runs. Those of the command that starts it hold.
type Options struct {
	DataDir     string
	Library     string // "" finds or fetches it
	MemoryLimit int64
	Progress    io.Writer // told about the one-time download
	Port        int       // 0 keeps the last port if it is free, or picks one
	ExtraConfig string    // XML added to ClickHouse's configuration
}

// Process describes a running server. It listens on 127.0.0.1 only.
type Process struct {
	PID      int `json:"pid"`
	TCPPort  int `json:"tcp_port"`
	HTTPPort int `json:"http_port"`
}

// Address is where the native protocol is served.
func (p Process) Address() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(p.TCPPort)) }

// Server is one command's hold on the ClickHouse of a data folder. It is safe for concurrent use.
type Server struct {
	Credentials Credentials

	options Options
	lock    chan struct{} // guards the fields below; a channel, so that waiting can be cancelled
	held    *hold
	closed  bool
}

type hold struct {
	process   Process
	lifeline  *os.File
	usersLock *os.File
}

// Open prepares a data folder. The server starts on the first Join.
func Open(ctx context.Context, options Options) (*Server, error) {
	dir, err := filepath.Abs(options.DataDir)
	if err != nil {
		return nil, err
	}
	if name := filesystem.Network(dir); name != "" {
		return nil, fmt.Errorf("the data folder %s is on a network filesystem (%s), where locks cannot keep the engines of two machines apart and they would corrupt it: use --data-dir with a local folder, or --clickhouse with a server", dir, name)
	}
	options.DataDir = dir
	if options.MemoryLimit == 0 {
		options.MemoryLimit = DefaultMemoryLimit
	}
	if options.Progress == nil {
		options.Progress = io.Discard
	}
	s := &Server{options: options, lock: make(chan struct{}, 1)}
	if err := os.MkdirAll(s.path(storageDir), 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data folder (choose another with --data-dir): %w", err)
	}
	lock, err := filesystem.Lock(ctx, s.path(startLockFile))
	if err != nil {
		return nil, err
	}
	defer func() { _ = lock.Close() }()
	s.Credentials, err = loadCredentials(s.CredentialsPath())
	return s, err
}

// CredentialsPath is the 0600 file that holds the generated passwords.
func (s *Server) CredentialsPath() string { return s.path(credentialsFile) }

// StorageDir is the only folder that the server can write to.
func (s *Server) StorageDir() string { return s.path(storageDir) }

func (s *Server) path(name string) string { return filepath.Join(s.options.DataDir, name) }

// Join returns the running server, starting one if there is none or it has died.
func (s *Server) Join(ctx context.Context) (Process, error) {
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-ctx.Done():
		return Process{}, ctx.Err()
	}
	if s.closed {
		return Process{}, errors.New("the embedded ClickHouse is closed")
	}
	if s.held != nil {
		if s.held.alive() {
			return s.held.process, nil
		}
		s.held.release()
		s.held = nil
	}
	held, err := s.join(ctx)
	if err != nil {
		return Process{}, err
	}
	s.held = held
	return held.process, nil
}

// Dial connects to the server, restarting it if need be.
func (s *Server) Dial(ctx context.Context) (net.Conn, error) {
	process, err := s.Join(ctx)
	if err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, "tcp", process.Address())
}

func (s *Server) join(ctx context.Context) (*hold, error) {
	lock, err := filesystem.Lock(ctx, s.path(startLockFile))
	if err != nil {
		return nil, err
	}
	defer func() { _ = lock.Close() }()

	held := &hold{process: s.lastProcess()}
	if held.usersLock, err = os.OpenFile(s.path(usersLockFile), os.O_CREATE|os.O_RDWR, 0o600); err != nil {
		return nil, err
	}
	if err = unix.Flock(int(held.usersLock.Fd()), unix.LOCK_SH); err == nil {
		// Opening fails unless a server holds the other end.
		held.lifeline, err = os.OpenFile(s.path(lifelineFile), os.O_WRONLY|unix.O_NONBLOCK, 0)
		if err == nil {
			err = s.awaitListening(ctx, held)
		}
		if err != nil && ctx.Err() == nil {
			_ = held.lifeline.Close()
			err = s.start(ctx, held)
		}
	}
	if err != nil {
		held.release()
		return nil, err
	}
	return held, nil
}

// lastProcess is empty if no server has run here.
func (s *Server) lastProcess() Process {
	var process Process
	if data, err := os.ReadFile(s.path(processFile)); err == nil {
		_ = json.Unmarshal(data, &process)
	}
	return process
}

// alive reports whether the server still holds its end of the lifeline.
func (h *hold) alive() bool {
	fds := []unix.PollFd{{Fd: int32(h.lifeline.Fd()), Events: unix.POLLOUT}}
	_, _ = unix.Poll(fds, 0)
	return fds[0].Revents&(unix.POLLERR|unix.POLLHUP) == 0
}

func (h *hold) release() {
	_ = h.lifeline.Close()
	_ = h.usersLock.Close()
}

// Close lets go of the server. The last command to do so waits until the
// server has left, so that the folder can be moved or removed at once.
func (s *Server) Close() {
	s.lock <- struct{}{}
	defer func() { <-s.lock }()
	s.closed = true
	if s.held == nil {
		return
	}
	s.held.release()
	s.held = nil
	for deadline := time.Now().Add(shutdownLimit + time.Second); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if isLocked(s.path(usersLockFile)) || !isLocked(s.path(aliveLockFile)) {
			return
		}
	}
}

func isLocked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil
}
