package findings_test

import "fmt"

func (s *scene) acceptance(score float64) []string {
	lines := []string{
		"=== BOOT candidate: /models/" + s.name + " on image maxlen=8192 ===",
		"=== G5: agreement ===",
		fmt.Sprintf("TF vs base: %.1f%% (gate >= 95.0)", score),
	}
	if score < 95 {
		return append(lines, "### GATE FAIL: G5", "###### ACCEPT: FAIL [G5] ######")
	}
	return append(lines, "###### ACCEPT: PASS ######")
}

var failedGates = []example{
	{"below_threshold", func(s *scene) { s.pipeline(day, s.acceptance(91.5)...) }, "critical active", "91.5 against a threshold of 95"},
	{"passed_since", func(s *scene) { s.pipeline(day, s.acceptance(91.5)...); s.pipeline(m, s.acceptance(97)...) }, "critical over", ""},
	{"last_month", func(s *scene) { s.pipeline(30*day, s.acceptance(91.5)...) }, "critical over", ""},
	{"undated", func(s *scene) {
		s.write("ci", "1.log", s.acceptance(91.5)...)
		s.write("ci", "2.log", s.acceptance(97)...)
	}, "critical active", ""},
	{"undated_and_passed_below", func(s *scene) { s.write("ci", "1.log", append(s.acceptance(91.5), s.acceptance(97)...)...) }, "critical over", ""},
	{"passed", func(s *scene) { s.pipeline(day, s.acceptance(95)...) }, "", ""},
}

func (s *scene) deployment(rest ...string) []string {
	return append([]string{"submission_id: " + s.name, "Running pipeline stage Upload"}, rest...)
}

const uploaded = "Pipeline stage Upload completed in 9.5s"

var unfinishedStages = []example{
	{"passed_over", func(s *scene) {
		s.pipeline(5*m, s.deployment("Running pipeline stage Serve", "Pipeline stage Serve completed in 2s")...)
	}, "warning active", "Stage Upload began and did not succeed"},
	{"log_ends", func(s *scene) { s.pipeline(120*m, s.deployment()...) }, "warning active", "The log ends in stage Upload"},
	{"undated", func(s *scene) { s.write("ci", "1.log", s.deployment()...) }, "info active", ""},
	{"succeeded_since", func(s *scene) { s.pipeline(120*m, s.deployment()...); s.pipeline(m, s.deployment(uploaded)...) }, "warning over", ""},
	{"under_way", func(s *scene) { s.pipeline(40*m, s.deployment()...) }, "", ""},
	{"completed", func(s *scene) { s.pipeline(120*m, s.deployment(uploaded)...) }, "", ""},
}

func (s *scene) plan(required ...string) {
	s.write("ci", "plan.json", s.json(object{
		"schema":           "serving-comparison/v1",
		"arms":             object{"base": object{"model": s.name}},
		"matrix":           []object{{"id": "c1", "arm": "base"}, {"id": "c8", "arm": "base"}},
		"metrics_coverage": object{"required_cells": required},
	}))
}

var uncoveredPlans = []example{
	{"one_missing", func(s *scene) { s.plan("c1", "c4") }, "warning active", "Missing: c4\n"},
	{"all_present", func(s *scene) { s.plan("c8") }, "", ""},
}
