package fleet

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// folder collects lines for many files and appends them in one write each.
type folder struct {
	root    string
	pending map[string]*pendingFile
}

type pendingFile struct {
	text     []byte
	modified time.Time
}

func (f *folder) append(name string, at time.Time, line string) {
	if f.pending == nil {
		f.pending = map[string]*pendingFile{}
	}
	file := f.pending[name]
	if file == nil {
		file = &pendingFile{}
		f.pending[name] = file
	}
	file.text = append(append(file.text, line...), '\n')
	file.modified = at
}

func (f *folder) flush() error {
	for name, file := range f.pending {
		if err := file.appendTo(filepath.Join(f.root, filepath.FromSlash(name))); err != nil {
			return fmt.Errorf("write the simulated fleet: %w", err)
		}
		delete(f.pending, name)
	}
	return nil
}

func (p *pendingFile) appendTo(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(p.text)
	// vLLM logs no year, and some pipelines no time: readers take both from the file.
	return errors.Join(err, file.Close(), os.Chtimes(path, p.modified, p.modified))
}
