package source

import (
	"math"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// rotatedName matches what logrotate, the kubelet and Python's handlers make
// of a name: app.log.1, app.log-20260131, 0.log.20260131-120000.gz.
var rotatedName = regexp.MustCompile(`(?s)^(.+?)(\.\d[\d._:T-]*|-\d{4}[\d._:T-]{2,}|\.old)?(?:\.gz|\.zst)?$`)

var notDigits = regexp.MustCompile(`\D`)

// Family undoes rotation in a path or a file's name.
func Family(path string) string {
	folder, name := filepath.Split(path)
	if match := rotatedName.FindStringSubmatch(name); match != nil {
		return folder + match[1]
	}
	return path
}

// Age orders the files of a family by their names: 0 for the live one, and the more the older.
func Age(path string) uint64 {
	const (
		leastDate  = len("260131")
		dateDigits = len("20260131120000")
	)
	match := rotatedName.FindStringSubmatch(filepath.Base(path))
	if match == nil || match[2] == "" {
		return 0
	}
	digits := notDigits.ReplaceAllString(match[2], "")
	if len(digits) >= leastDate {
		date, _ := strconv.ParseUint((digits + strings.Repeat("0", dateDigits))[:dateDigits], 10, 64)
		return math.MaxUint64 - date
	}
	number, _ := strconv.ParseUint(digits, 10, 64)
	return number + 1
}
