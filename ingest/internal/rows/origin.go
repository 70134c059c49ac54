package rows

import (
	"encoding/json"
	"strings"
)

// Rank says how an origin's host is known. When a row arrives by several ways, the lowest wins.
type Rank uint8

// The ranks, best first.
const (
	Stated  Rank = iota // by --host, --path-labels or the query string
	Local               // the hostname of the daemon that read the file
	Sender              // the address that posted it
	Unknown             // a file on a network filesystem
)

// Origin says where a row came from.
type Origin struct {
	Host   string
	Rank   Rank
	Path   string
	Labels map[string]string
}

// Key is the origin as the tables store it; the first migration describes the layout.
func (o Origin) Key() string {
	labels := []byte("{}")
	if len(o.Labels) > 0 {
		labels, _ = json.Marshal(o.Labels) // a map of strings always marshals, in key order
	}
	rank := o.Rank
	if o.Host == "" {
		rank = Unknown
	}
	return string(rune('1'+rank)) + keyPart(o.Host) + "\x00" + keyPart(o.Path) + "\x00" + string(labels)
}

func keyPart(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

// PathOf returns the path in an origin's key.
func PathOf(key string) string {
	_, rest, _ := strings.Cut(key, "\x00")
	path, _, _ := strings.Cut(rest, "\x00")
	return path
}
