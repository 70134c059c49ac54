package tail

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tachograph/tacho/internal/filesystem"
)

// A save waits saveDuty times its own cost. Saving seldom only means rereading
// more after a crash.
const (
	minSaveInterval = time.Second
	saveDuty        = 100
)

// checkpoint is stored as a line with the hash of what follows, then JSON.
type checkpoint struct {
	Destination string   `json:"destination"`
	Files       []cursor `json:"files"`
}

func (c *checkpoint) encode() ([]byte, error) {
	body, err := json.Marshal(c)
	return append(checksumLine(body), body...), err
}

func checksumLine(body []byte) []byte {
	return fmt.Appendf(nil, "tacho checkpoint 1 %016x\n", xxh3.Hash(body))
}

func decodeCheckpoint(data []byte) (checkpoint, error) {
	_, body, _ := bytes.Cut(data, []byte("\n"))
	if !bytes.HasPrefix(data, checksumLine(body)) {
		return checkpoint{}, errors.New("its checksum does not match")
	}
	var c checkpoint
	if err := json.Unmarshal(body, &c); err != nil {
		return checkpoint{}, err
	}
	for _, f := range c.Files {
		if f.Offset < 0 || f.Offset > f.Tail.End || f.Head.End < 0 || f.Head.End > proofBytes {
			return checkpoint{}, fmt.Errorf("the position in %s is impossible", f.Path)
		}
	}
	return c, nil
}

// load restores the files as they were. The first scan finds what became of them.
func (t *Tailer) load() {
	t.mu.Lock()
	defer t.mu.Unlock()
	data, err := os.ReadFile(t.cfg.Checkpoint)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	var saved checkpoint
	if err == nil {
		saved, err = decodeCheckpoint(data)
	}
	if err != nil {
		t.cfg.Log.Warn("the checkpoint is damaged; reading every file again, which stores nothing twice",
			"path", t.cfg.Checkpoint, "error", err)
		return
	}
	t.destination = saved.Destination
	for _, c := range saved.Files {
		done := c.Settled.Size
		if c.Settled.Modified != c.Modified && !c.Compressed {
			done = c.Tail.End
		}
		t.files[c.ID] = &file{cursor: c, name: c.Name, stamp: c.Settled, readTo: c.Settled, progress: done, durable: done}
	}
}

// deliverTo drops every position that was reached for another destination.
func (t *Tailer) deliverTo(destination string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.destination != destination && t.destination != "" {
		t.cfg.Log.Info("the checkpoint was made for another database; reading every file from its start")
		for _, f := range t.files {
			f.resumeFrom(cursor{})
			f.readTo, f.progress, f.durable = unread, 0, 0
		}
		clear(t.orphans)
		t.lost = nil
	}
	t.destination = destination
}

// save must follow a flush. A failure costs only rereading, so it stops nothing.
func (t *Tailer) save() {
	started := t.now()
	saved := checkpoint{Destination: t.destination}
	for _, f := range t.files {
		if c := f.cursor; c.started() {
			if f.err != nil {
				c.Settled = unread // so that the next run reports it too
			}
			saved.Files = append(saved.Files, c)
		}
	}
	data, err := saved.encode()
	if err == nil {
		err = t.unlocked(func() error { return filesystem.WriteAtomic(t.cfg.Checkpoint, data) })
	}
	if err != nil && t.saveErr == nil {
		t.cfg.Log.Error("cannot save the checkpoint; nothing is lost, but a restart will read more again. Free space on its disk", "error", err)
	}
	t.saveErr, t.unsaved = err, err != nil
	t.nextSave = t.now().Add(max(t.now().Sub(started)*saveDuty, minSaveInterval))
}
