package findings_test

import (
	"fmt"
	"time"
)

// starts writes engines that never send a heartbeat.
func (s *scene) starts(host string, n int, age, every time.Duration) {
	for i := range n {
		s.engine(host, age-time.Duration(i)*every, 0)
	}
}

var restartBursts = []example{
	{"five_starts", func(s *scene) { s.starts("a", 5, 30*m, 2*m) }, "warning active", "started 5 times in 8 minutes"},
	{"long_ago", func(s *scene) { s.starts("a", 9, 40*day, 9*m) }, "warning over", "cannot tell a crash from a job"},
	{"heartbeats_not_yet_due", func(s *scene) { s.starts("a", 5, 6*m, m) }, "info active", ""},
	{"then_one_lived", func(s *scene) { s.starts("a", 5, 40*m, m); s.engine("a", 35*m, 3) }, "warning over", "5 times"},
	{"four_starts", func(s *scene) { s.starts("a", 4, 30*m, 2*m) }, "", ""},
	{"too_far_apart", func(s *scene) { s.starts("a", 5, 90*m, 11*m) }, "", ""},
	{"ranks_together", func(s *scene) { s.starts("a", 8, 30*m, time.Second) }, "", ""},
	{"two_hosts", func(s *scene) { s.starts("a", 3, 30*m, 2*m); s.starts("b", 3, 29*m, 2*m) }, "", ""},
	{"one_between_lived", func(s *scene) { s.starts("a", 6, 50*m, 2*m); s.engine("a", 45*m, 1) }, "", ""},
	{"settings_differ", func(s *scene) {
		for i := range 6 {
			s.engine("a", 30*m-time.Duration(i)*m, 0, object{"block_size": 16 << (i % 2)})
		}
	}, "", ""},
}

var newer = object{"vllm_version": "0.12.0"}

var mixedVersions = []example{
	{"two_running", func(s *scene) { s.engine("a", 25*m, 2); s.engine("b", 15*m, 1, newer) }, "info active", "0.12.0 × 1"},
	{"old_one_ended", func(s *scene) { s.engine("a", 60*m, 2); s.engine("b", 15*m, 1, newer) }, "", ""},
	{"other_architecture", func(s *scene) {
		s.engine("a", 25*m, 2)
		s.engine("b", 15*m, 1, newer, object{"model_architecture": "Other"})
	}, "", ""},
}

var silentHosts = []example{
	{"heartbeats_stopped", func(s *scene) { s.engine("a", 65*m, 3) }, "warning active", "usage stats cannot tell"},
	{"samples_stopped", func(s *scene) { s.gpu(0, 50*m, 40*m, 0.0) }, "warning active", "GPU samples stopped"},
	{"days_ago", func(s *scene) { s.engine("a", 3*day, 3) }, "warning over", ""},
	{"retired", func(s *scene) { s.engine("a", 8*day, 3) }, "", ""},
	{"only_late", func(s *scene) { s.engine("a", 50*m, 3) }, "", ""},
	{"one_short_job", func(s *scene) { s.engine("a", 65*m, 0) }, "", ""},
	{"still_sampled", func(s *scene) { s.engine("a", 65*m, 3); s.gpu(0, 2*m, 0, 0.0) }, "", ""},
	{"still_logging", func(s *scene) { s.engine("a", 65*m, 3); s.boot("a", 5*m, "0.11.0", "") }, "", ""},
}

func (s *scene) junk(n int) {
	for i := range n {
		s.write("a", "usage.json", fmt.Sprintf(`{"uuid": "%s-%d", "log_time": "soon"}`, s.name, i))
	}
}

var risingRejects = []example{
	{"most_lines", func(s *scene) { s.engine("a", 35*m, 3); s.junk(12) }, "warning active", "about 75% of the recent ones"},
	{"nine_lines", func(s *scene) { s.engine("a", 35*m, 3); s.junk(9) }, "", ""},
	{"few_among_many", func(s *scene) {
		for i := range 30 {
			s.engine("a", 55*m-time.Duration(i)*time.Second, 5)
		}
		s.junk(12)
	}, "", ""},
	{"scattered_in_an_old_file", func(s *scene) {
		for i := range 12 {
			s.engine("a", time.Duration(30+i)*day, 20)
			s.junk(1)
		}
	}, "", ""},
}
