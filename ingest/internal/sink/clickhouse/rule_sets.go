package clickhouse

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/tachograph/tacho/ingest/internal/sink/clickhouse/rows"
)

// A ruleSet is a row of rule_sets.
type ruleSet struct {
	Rules     uint64 `ch:"rules"`
	BuiltIn   uint64 `ch:"built_in"`
	Folder    string `ch:"folder"`
	Causes    string `ch:"causes"`
	SeenAt    int64  `ch:"seen_at"`
	AppliedAt int64  `ch:"applied_at"`
}

// Rederive reads the stored lines of every log that other rules have read, and returns how many streams those are.
func (s *Sink) Rederive(ctx context.Context) (int, error) {
	found, err := selectAll[idPair](ctx, s, "streams of other rules", s.Logs.Rules.Hash)
	if err != nil {
		return 0, err
	}
	return s.rearrange(ctx, found, true)
}

// StoreRules records the rules in use, and their causes. It reports whether no process has yet applied their built-in ones.
func (s *Sink) StoreRules(ctx context.Context) (first bool, err error) {
	sets, err := selectAll[ruleSet](ctx, s, "rule sets")
	if err != nil {
		return false, err
	}
	rules := s.Logs.Rules
	var latest *ruleSet
	for _, set := range sets {
		if set.Folder == rules.Folder && set.BuiltIn == rules.BuiltInHash && (latest == nil || set.SeenAt > latest.SeenAt) {
			latest = set
		}
	}
	first = !slices.ContainsFunc(sets, func(set *ruleSet) bool {
		return set.BuiltIn == rules.BuiltInHash && (set.AppliedAt != 0 || set.Folder != "")
	})
	if latest != nil && latest.Rules == rules.Hash {
		s.rulesApplied.Store(latest.AppliedAt != 0)
	} else {
		err = s.storeNewRules(ctx)
	}
	s.rulesStored.Store(err == nil)
	return first, err
}

// storeNewRules counts them as applied if no stored log has been read by others.
func (s *Sink) storeNewRules(ctx context.Context) error {
	found, err := selectAll[idPair](ctx, s, "streams of other rules", s.Logs.Rules.Hash)
	if err != nil {
		return err
	} else if len(found) > 0 {
		return s.storeRuleSet(ctx, 0)
	}
	err = s.storeRuleSet(ctx, time.Now().UnixNano())
	s.rulesApplied.Store(err == nil)
	return err
}

func (s *Sink) storeRuleSet(ctx context.Context, appliedAt int64) error {
	rules := s.Logs.Rules
	causes, _ := json.Marshal(rules.Causes) // they hold only text
	set := &ruleSet{rules.Hash, rules.BuiltInHash, rules.Folder, string(causes), time.Now().UnixNano(), appliedAt}
	return s.insert(ctx, rows.Of("rule_sets", []*ruleSet{set}))
}

// ApplyRules reads the stored logs again if the rules have changed since it last did. It leaves the logs that another
// folder of rules has read, so that a command without that folder loses nothing and two daemons do not undo each other.
func (s *Sink) ApplyRules(ctx context.Context) error {
	if s.rulesApplied.Load() {
		return nil
	} else if _, err := s.StoreRules(ctx); err != nil || s.rulesApplied.Load() {
		return err
	}
	found, err := selectAll[idPair](ctx, s, "streams of outdated rules", s.Logs.Rules.Hash)
	if err != nil {
		return err
	}
	if len(found) > 0 {
		s.Log.Info("the rules have changed, so the stored logs are read again; this is done once", "files", len(found))
	}
	if _, err = s.rearrange(ctx, found, false); err == nil {
		err = s.storeRuleSet(ctx, time.Now().UnixNano())
	}
	s.rulesApplied.Store(err == nil)
	return err
}
