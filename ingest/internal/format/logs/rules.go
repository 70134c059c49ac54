package logs

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

//go:embed formats/*.yaml
var builtIn embed.FS

// Rules are compiled rule files. They are read-only and safe to share.
type Rules struct {
	// Hash changes with the text of any file.
	Hash uint64
	// Custom says that some of the files are the user's.
	Custom bool

	formats    []*format
	rules      []*rule
	prefilter  prefilter
	unfiltered []int // pipeline rules with too little literal text; they run only on recognised logs
}

// A format is an engine or a kind of pipeline. Files that name the same one add up.
type format struct {
	name   string
	engine bool
	split  []*regexp.Regexp
}

// LoadRules compiles the built-in formats and the YAML files in dir, if dir is not empty.
func LoadRules(dir string) (*Rules, error) {
	rules := &Rules{Custom: dir != ""}
	// A user's rules come first, so that a cause of their own wins over a general built-in one.
	if dir != "" {
		if err := rules.addFolder(os.DirFS(dir), ".", dir); err != nil {
			return nil, err
		}
	}
	if err := rules.addFolder(builtIn, "formats", ""); err != nil {
		return nil, err
	}
	for _, f := range rules.formats {
		if !slices.ContainsFunc(rules.rules, func(r *rule) bool { return r.format == f && (r.recognises || f.engine && r.Begin != notBegin) }) {
			first := rules.rules[slices.IndexFunc(rules.rules, func(r *rule) bool { return r.format == f })]
			return nil, fmt.Errorf("%s: nothing tells that a log is of %q: a pipeline needs `recognize`, an engine a rule with `begin`", first.file, f.name)
		}
	}
	return rules, nil
}

func (rs *Rules) addFolder(files fs.FS, dir, shownAs string) error {
	entries, err := fs.ReadDir(files, dir)
	if err != nil {
		return fmt.Errorf("cannot read the folder of formats %s: %w", shownAs, errors.Unwrap(err))
	}
	before := len(rs.rules)
	for _, entry := range entries {
		name := entry.Name()
		if extension := strings.ToLower(path.Ext(name)); strings.HasPrefix(name, ".") || extension != ".yaml" && extension != ".yml" {
			continue
		}
		text, err := fs.ReadFile(files, path.Join(dir, name))
		if err == nil {
			err = rs.addFile(filepath.Join(shownAs, name), text)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", filepath.Join(shownAs, name), err)
		}
	}
	if len(rs.rules) == before {
		return fmt.Errorf("the folder of formats %s holds no .yaml file", shownAs)
	}
	return nil
}

func (rs *Rules) addFile(file string, text []byte) error {
	rs.Hash = xxh3.HashSeed(text, rs.Hash)
	spec, err := decodeFile(text)
	if err != nil {
		return err
	}
	f := rs.format(spec.Engine+spec.Pipeline, spec.Engine != "")
	for i, pattern := range spec.Recognize {
		r := &rule{ruleSpec: ruleSpec{Match: pattern}, format: f, file: file, recognises: true}
		if err := rs.add(r); err != nil {
			return fmt.Errorf("recognize, pattern %d: %w", i+1, err)
		}
	}
	for i, pattern := range spec.Split {
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			return fmt.Errorf("split, pattern %d: %w", i+1, err)
		}
		f.split = append(f.split, compiled)
	}
	for i, node := range spec.Rules {
		r := &rule{format: f, file: file, origin: fmt.Sprintf("%s:%d", filepath.Base(file), node.Line)}
		err := decodeStrictly(&node, &r.ruleSpec)
		if err == nil {
			err = rs.add(r)
		}
		if err == nil {
			err = r.compileFacts()
		}
		if err != nil {
			return fmt.Errorf("rule %d (line %d): %w", i+1, node.Line, err)
		}
	}
	return nil
}

func (rs *Rules) format(name string, engine bool) *format {
	for _, f := range rs.formats {
		if f.name == name && f.engine == engine {
			return f
		}
	}
	f := &format{name: name, engine: engine}
	rs.formats = append(rs.formats, f)
	return f
}

func (rs *Rules) add(r *rule) error {
	literals, err := r.compilePattern()
	if err != nil {
		return err
	}
	index := len(rs.rules)
	rs.rules = append(rs.rules, r)
	if !r.format.engine && !r.recognises && shortestOf(literals) < shortest {
		rs.unfiltered = append(rs.unfiltered, index)
		return nil
	}
	for _, literal := range literals {
		rs.prefilter.add(index, literal)
	}
	return nil
}

// Knows reports whether an engine or a cause of failure has this name.
func (rs *Rules) Knows(name string) bool {
	return slices.ContainsFunc(rs.rules, func(r *rule) bool { return r.format.engine && (r.format.name == name || r.Fail == name) })
}
