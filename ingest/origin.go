package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/tachograph/tacho/ingest/internal/rows"
	"github.com/tachograph/tacho/internal/filesystem"
)

// kubernetesPaths are the two ways in which the kubelet names a container's log.
var kubernetesPaths = []*regexp.Regexp{
	regexp.MustCompile(`/pods/(?P<namespace>[a-z0-9-]+)_(?P<pod>[a-z0-9.-]+)_[^/_]+/(?P<container>[a-z0-9-]+)/\d+\.log[^/]*$`),
	regexp.MustCompile(`/containers/(?P<pod>[a-z0-9.-]+)_(?P<namespace>[a-z0-9-]+)_(?P<container>[a-z0-9-]+)-[0-9a-f]{64}\.log$`),
}

func compilePathLabels(pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("--path-labels: %w", err)
	}
	if !slices.ContainsFunc(compiled.SubexpNames(), func(name string) bool { return name != "" }) {
		return nil, errors.New("--path-labels has no named group: write one as (?P<host>[^/]+)")
	}
	return compiled, nil
}

// labelPath fills in a path's labels and returns the host that --path-labels
// finds in it. That flag is the most specific, so it overrides --label.
func (in *Ingester) labelPath(path string, labels map[string]string) (host string) {
	for _, pattern := range kubernetesPaths {
		maps.Copy(labels, namedGroups(pattern, path))
	}
	maps.Copy(labels, in.options.Labels)
	for name, value := range namedGroups(in.pathLabels, path) {
		if name == "host" {
			host = value
		} else {
			labels[name] = value
		}
	}
	return host
}

// origin gives a local file its host and labels.
func (in *Ingester) origin(path string) rows.Origin {
	origin := rows.Origin{Path: path, Rank: rows.Stated, Labels: map[string]string{}}
	origin.Host = cmp.Or(in.labelPath(path, origin.Labels), in.options.Host)
	switch {
	case origin.Host != "":
	case path != stdinPath && filesystem.Network(path) != "":
		origin.Rank = rows.Unknown // any machine may have written it
	default:
		origin.Host, origin.Rank = in.hostname, rows.Local
	}
	return origin
}

func namedGroups(pattern *regexp.Regexp, path string) map[string]string {
	if pattern == nil {
		return nil
	}
	groups := map[string]string{}
	for i, value := range pattern.FindStringSubmatch(path) {
		if name := pattern.SubexpNames()[i]; name != "" && value != "" {
			groups[name] = value
		}
	}
	return groups
}
