package e2e

import (
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tachograph/tacho/internal/embedded"
	"github.com/tachograph/tacho/internal/store"
	"github.com/tachograph/tacho/internal/tachotest"
)

// link is a network path to a real ClickHouse, which a test can cut or stall.
type link struct {
	testing.TB
	db           *store.DB
	address      string
	logins       embedded.Credentials
	cut, stalled atomic.Bool
	conns        sync.Map
}

func newLink(t testing.TB) *link {
	backend := tachotest.Backend(t)
	process, err := backend.Embedded.Join(t.Context())
	tachotest.Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	tachotest.Must(t, err)
	l := &link{TB: t, db: backend.DB, address: listener.Addr().String(), logins: backend.Embedded.Credentials}
	t.Cleanup(func() {
		listener.Close()
		l.down()
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", process.Address()); err != nil {
				near.Close()
			} else {
				l.conns.Store(near, nil)
				go l.carry(near, far)
				go l.carry(far, near)
			}
		}
	}()
	return l
}

func (l *link) carry(to, from net.Conn) {
	defer to.Close()
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		for l.stalled.Load() && !l.cut.Load() {
			time.Sleep(10 * time.Millisecond)
		}
		if err != nil || l.cut.Load() {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (l *link) down() {
	l.cut.Store(true)
	for conn := range l.conns.Range {
		conn.(io.Closer).Close()
	}
}

func (l *link) up() {
	l.cut.Store(false)
	l.stalled.Store(false)
}

func (l *link) dsn(login embedded.Login) string {
	return fmt.Sprintf("clickhouse://%s:%s@%s/%s", login.User, login.Password, l.address, l.db.Name())
}

// machine is one that uses the linked ClickHouse as its server.
func (l *link) machine() *machine {
	m := newMachine(l.TB)
	m.env = append(m.env, "TACHO_CLICKHOUSE="+l.dsn(l.logins.Writer), "TACHO_CLICKHOUSE_READER="+l.dsn(l.logins.Reader))
	return m
}
