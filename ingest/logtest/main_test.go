// Package logtest tests logs and benchmark documents from their bytes to the views and reports.
package logtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tachograph/tacho/internal/tachotest"
)

func TestMain(m *testing.M) { tachotest.Main(m) }

var (
	morning  = time.Date(2026, 3, 4, 9, 0, 0, 0, time.UTC)
	fileTime = morning.AddDate(0, 1, 0)
)

// writeFiles puts files, by name, in a new folder.
func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		writeFile(t, filepath.Join(dir, name), content)
	}
	return dir
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = os.WriteFile(path, []byte(content), 0o600)
	}
	if err == nil {
		err = os.Chtimes(path, fileTime, fileTime)
	}
	tachotest.Must(t, err)
}

// script writes a log from a shorthand, a line for each line. "I text", "W text" and "E text" get
// vLLM's header and "S text" SGLang's, each after an optional "(process pid=N) " or before "TPn: ".
// "+N" lets N seconds pass, and any other line is taken as it is.
func script(text string) string { return scriptAt(morning, text) }

func scriptAt(now time.Time, text string) string {
	var log strings.Builder
	for line := range strings.Lines(strings.TrimSpace(text)) {
		line = strings.TrimRight(strings.TrimLeft(line, "\t"), "\n")
		if seconds, err := strconv.Atoi(line); err == nil {
			now = now.Add(time.Duration(seconds) * time.Second)
			continue
		}
		if end := strings.Index(line, ") "); strings.HasPrefix(line, "(") && end > 0 {
			log.WriteString(line[:end+2])
			line = line[end+2:]
		}
		letter, message, _ := strings.Cut(line, " ")
		if level := map[string]string{"I": "INFO", "W": "WARNING", "E": "ERROR"}[letter]; level != "" {
			line = fmt.Sprintf("%s %s [module.py:7] %s", level, now.Format("01-02 15:04:05"), message)
		} else if letter == "S" && strings.HasPrefix(message, "TP") {
			line = fmt.Sprintf("[%s %s", now.Format(time.DateTime), strings.Replace(message, ":", "]", 1))
		} else if letter == "S" {
			line = fmt.Sprintf("[%s] %s", now.Format(time.DateTime), message)
		}
		log.WriteString(line + "\n")
	}
	return log.String()
}
