package findings_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tachograph/tacho/internal/tachotest"
)

var idleGPUs = []example{
	{"after_work", func(s *scene) {
		s.gpu(0, 60*m, 41*m, 0.9, s.process(7, day, 40))
		s.gpu(0, 40*m, 0, 0.01, s.process(7, day, 40))
	}, "info active", "40.00 GiB of its memory is held, but it has not been seen working for 41 minutes"},
	{"for_hours", func(s *scene) { s.gpu(0, 250*m, 0, 0.0, s.process(7, day, 40)) }, "warning active", ""},
	{"one_busy_sample", func(s *scene) {
		s.gpu(0, 60*m, 0, 0.0, s.process(7, day, 40))
		s.gpu(0, 20*m+time.Second, 20*m, 0.3, s.process(7, day, 40))
	}, "", ""},
	{"not_held", func(s *scene) { s.gpu(0, 60*m, 0, 0.0, s.process(7, day, 10)) }, "", ""},
	{"utilization_unknown", func(s *scene) { s.gpu(0, 60*m, 0, nil, s.process(7, day, 40)) }, "", ""},
	{"gap_in_samples", func(s *scene) {
		s.gpu(0, 90*m, 80*m, 0.0, s.process(7, day, 40))
		s.gpu(0, 22*m, 0, 0.0, s.process(7, day, 40))
	}, "", ""},
}

// hold starts an engine an hour ago, and samples its process until an age.
func (s *scene) hold(heartbeats int, until time.Duration) {
	s.engine("a", 60*m, heartbeats)
	s.gpu(0, 59*m, until, 0.0, s.process(7, 61*m, 40))
}

var zombie = object{"utilization": 0, "memory_used_bytes": 30 * gib, "processes": []object{}}

var leaks = []example{
	{"process_outlives_engine", func(s *scene) { s.hold(2, 0) }, "warning active", "Process 7 still held 40.00 GiB of it 40 minutes after"},
	{"since_killed", func(s *scene) { s.hold(1, 10*m) }, "warning over", ""},
	{"no_process_holds_it", func(s *scene) {
		s.hold(2, 35*m)
		s.samples(0, 34*m, 0, zombie)
	}, "warning active", "30.00 GiB of it is still held 40 minutes after"},
	{"freed_and_taken_again", func(s *scene) {
		s.hold(2, 35*m)
		s.gpu(0, 34*m, 31*m, 0.0)
		s.samples(0, 30*m, 0, zombie)
	}, "", ""},
	{"unseen_process_at_work", func(s *scene) {
		s.engine("a", 60*m, 2)
		s.gpu(0, 59*m, 0, 0.9, object{"pid": 7, "memory_used_bytes": 40 * gib})
	}, "", ""},
	{"unseen_process_of_running_engine", func(s *scene) { s.engine("a", 60*m, 5); s.samples(0, 59*m, 0, zombie) }, "", ""},
	{"engine_runs", func(s *scene) { s.hold(5, 0) }, "", ""},
	{"ended_between_heartbeats", func(s *scene) { s.hold(2, 31*m) }, "", ""},
	{"somebody_else", func(s *scene) { s.engine("a", 60*m, 2); s.gpu(0, 59*m, 0, 0.0, s.process(7, day, 40)) }, "", ""},
}

func TestReservedAgainstUsed(t *testing.T) {
	// Each engine reserves half of an 80 GiB GPU.
	db := importScenes(t, map[string]func(*scene){
		"apart": func(s *scene) {
			s.engine("a", 35*m, 3, object{"tensor_parallel_size": 2})
			s.engine("a", 15*m, 1)
			s.gpu(0, 2*m, 0, 0.5, s.process(1, 36*m, 38), s.process(9, 37*m, 1))
			s.gpu(1, 2*m, 1*m, 0.5, s.process(2, 36*m, 39), s.process(3, 16*m, 30))
			s.gpu(1, 0, 0, 0.5, s.process(2, 36*m, 39), s.process(3, 16*m, 20))
		},
		"gone": func(s *scene) {
			s.engine("a", 8*m, 0)
			s.gpu(0, 7*m, 5*m, 0.5, s.process(1, 9*m, 38))
			s.gpu(0, 4*m, 0, 0.0)
		},
		"hidden": func(s *scene) {
			s.engine("a", 8*m, 0)
			s.gpu(0, 2*m, 0, 0.5, object{"pid": 1, "memory_used_bytes": 38 * gib})
		},
		"rival": func(s *scene) {
			s.engine("a", 8*m, 0)
			s.gpu(0, 2*m, 0, 0.5, s.process(1, 9*m, 38))
			s.gpu(1, 2*m, 0, 0.5, s.process(2, 10*m, 60))
		},
		"together": func(s *scene) {
			s.engine("a", 8*m, 0)
			s.engine("a", 8*m+time.Second, 0)
			s.gpu(0, 2*m, 0, 0.5, s.process(1, 9*m, 38))
			s.gpu(1, 2*m, 0, 0.5, s.process(2, 9*m, 38))
			s.gpu(2, 2*m, 0, 0.0)
		},
		"unset": func(s *scene) {
			s.engine("a", 8*m, 0, object{"kv_cache_memory_bytes": gib})
			s.gpu(0, 2*m, 0, 0.5, s.process(1, 9*m, 38))
		},
	})
	for query, want := range map[string][][]string{
		`SELECT host, gpu_index, engines, reserved_bytes / pow(2, 30), host_reserved_bytes / pow(2, 30), memory_used_bytes / pow(2, 30)
		 FROM gpu_usage ORDER BY 1, 2`: {
			{"apart-a", "0", "1", "40", "120", "39"},
			{"apart-a", "1", "2", "80", "120", "59"},
			{"gone-a", "0", "0", "0", "0", "0"},
			{"hidden-a", "0", "1", "40", "40", "38"},
			{"rival-a", "0", "NULL", "NULL", "40", "38"},
			{"rival-a", "1", "NULL", "NULL", "40", "60"},
			{"together-a", "0", "NULL", "NULL", "80", "38"},
			{"together-a", "1", "NULL", "NULL", "80", "38"},
			{"together-a", "2", "0", "0", "80", "0"},
			{"unset-a", "0", "1", "NULL", "NULL", "38"},
		},
		`SELECT host, gpu_index, pid, reserved_bytes / pow(2, 30), memory_used_bytes / pow(2, 30), peak_memory_bytes / pow(2, 30)
		 FROM engine_gpus ORDER BY 1, 2, 3`: {
			{"apart-a", "0", "1", "40", "38", "38"},
			{"apart-a", "1", "2", "40", "39", "39"},
			{"apart-a", "1", "3", "40", "20", "30"},
			{"gone-a", "0", "1", "40", "38", "38"},
			{"unset-a", "0", "1", "NULL", "38", "38"},
		},
		`SELECT count(), any(process_name), any(process_started_at) FROM gpu_processes WHERE host = 'hidden-a'`: {{"3", "NULL", "NULL"}},
	} {
		if diff := cmp.Diff(want, tachotest.Rows(t, db, query)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", query, diff)
		}
	}
}
