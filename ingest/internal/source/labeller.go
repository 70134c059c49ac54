package source

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"

	"github.com/tachograph/tacho/internal/filesystem"
)

// A Labeller gives files their host and labels.
type Labeller struct {
	// Hostname is this machine's, or empty if it has none.
	Hostname string

	host       string
	labels     map[string]string
	pathLabels *regexp.Regexp
}

// NewLabeller takes the values of --host, --label and --path-labels.
func NewLabeller(host string, labels map[string]string, pathLabels string) (*Labeller, error) {
	l := &Labeller{host: host, labels: labels}
	l.Hostname, _ = os.Hostname()
	var err error
	if l.pathLabels, err = regexp.Compile(pathLabels); err != nil {
		return nil, fmt.Errorf("--path-labels: %w", err)
	}
	if pathLabels != "" && !slices.ContainsFunc(l.pathLabels.SubexpNames(), func(name string) bool { return name != "" }) {
		return nil, errors.New("--path-labels has no named group: write one as (?P<host>[^/]+)")
	}
	return l, nil
}

// Remote is the origin of a file on another machine. It has a host only if
// --path-labels finds one. That flag is the most specific, so it overrides --label.
func (l *Labeller) Remote(path string) Origin {
	origin, named := Origin{Path: path, Labels: pathLabels(path, l.labels)}, namedGroups(l.pathLabels, path)
	origin.Host = named["host"]
	delete(named, "host")
	maps.Copy(origin.Labels, named)
	return origin
}

// Local is the origin of a file or pipe here, and with no path that of the machine itself.
func (l *Labeller) Local(path string) Origin {
	origin := l.Remote(path)
	switch origin.Host = cmp.Or(origin.Host, l.host); {
	case origin.Host != "":
	case path != Pipe && path != "" && filesystem.Network(path) != "":
		origin.Rank = Unknown // any machine may have written it
	default:
		origin.Host, origin.Rank = l.Hostname, Local
	}
	return origin
}

// Piece describes the file at path, which stands for name: itself, or the file that it is a rotation of.
func (l *Labeller) Piece(name, path string) Piece {
	piece := Piece{Origin: l.Local(name), File: path}
	if name == path || name == Pipe {
		return piece
	}
	// A suffix that --path-labels reads, as in vllm.log.3, is no rotation's.
	named, own := namedGroups(l.pathLabels, name), namedGroups(l.pathLabels, path)
	for key, value := range own {
		if named[key] != value {
			piece.Origin = l.Local(path)
		}
	}
	return piece
}

// pathLabels are those that the kubelet's and Slurm's file names give, overridden by the stated ones.
func pathLabels(path string, stated map[string]string) map[string]string {
	labels := map[string]string{}
	for _, pattern := range []*regexp.Regexp{podLog, containerLog, slurmOutput} {
		maps.Copy(labels, namedGroups(pattern, path))
	}
	maps.Copy(labels, stated)
	return labels
}

func namedGroups(pattern *regexp.Regexp, path string) map[string]string {
	groups := map[string]string{}
	for i, value := range pattern.FindStringSubmatch(path) {
		if name := pattern.SubexpNames()[i]; name != "" && value != "" {
			groups[name] = value
		}
	}
	return groups
}
