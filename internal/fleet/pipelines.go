package fleet

import (
	"fmt"
	"math"
	"path"
	"strings"
	"time"
)

// runDeployments ships a new fine-tune every day or two.
func (f *Fleet) runDeployments(h *host, number int) {
	m := pick(f.rng, qwen, llamaLarge, qwenCoder, gemma, mistral)
	id := fmt.Sprintf("%s-tuned_v%d", strings.ToLower(strings.Split(path.Base(m.name), "-")[0]), number)
	f.deploy(h, id, m, either(f.rng.chance(0.1), "StressChecker", ""))
	f.agenda.after(f.rng.span(14*time.Hour, 50*time.Hour), func() { f.runDeployments(h, number+1) })
}

// deploy writes a deployment's log. The stage called stuck, if any, never completes.
func (f *Fleet) deploy(h *host, id string, m model, stuck string) {
	s := &script{rng: f.rng, now: f.now()}
	job := strings.ReplaceAll(id, "_", "-")
	s.sayf("developer_uid: release_bot\nsubmission_id: %s\nmodel_name: %[1]s\nstatus: %s\ntimestamp: %s\nmodel_repo: %s\nmodel_architecture: %s",
		id, either(stuck == "", "deployed", "failed"), s.now.Format("2006-01-02T15:04:05+00:00"), m.name, m.architecture)
	stage := func(name string, work func()) {
		began := s.now
		s.sayf("Running pipeline stage %s", name)
		if name == stuck {
			s.wait(900)
			return
		}
		work()
		s.sayf("Pipeline stage %s completed in %.2fs", name, s.now.Sub(began).Seconds())
	}
	stage("VLLMUploader", func() {
		s.sayf("%s-uploader: Downloaded in %.3fs", job, s.work(20+m.weightsGiB*1.3))
		for step := range 8 {
			s.work(12 + m.weightsGiB/3)
			s.sayf("%s-uploader: %s INFO device.py L1468:  'peak_ram': %.2fGB, 'peak_vram': 2.10GB",
				job, s.now.Format(time.DateTime), 6+math.Sqrt(m.weightsGiB*float64(step+1)))
		}
	})
	stage("VLLMUploaderAMD", func() {
		s.work(0.4)
		s.say("Pipeline stage vllm_upload_amd skipped, reason=no such cluster")
	})
	stage("VLLMTemplater", func() { s.work(5) })
	stage("VLLMDeployer", func() { s.sayf("Inference service %s ready after %.3fs", job, s.work(90+m.weightsGiB)) })
	stage("StressChecker", func() {
		for probe := range 30 {
			s.sayf("Received healthy response to inference request in %.4fs", s.work(either(probe < 2, 6, 1.1+m.weightsGiB/150)+f.rng.ExpFloat64()/4))
		}
	})
	stage("TrafficShifter", func() { s.work(40) })
	f.publish(h, "pipelines/"+id+".log", s, &f.counts.Runs)
}

// runAcceptances qualifies a candidate every few days.
func (f *Fleet) runAcceptances(h *host) {
	f.accept(h, pick(f.rng, glm, qwenCoder, gptOSS), true)
	f.agenda.after(f.rng.span(2*day, 5*day), func() { f.runAcceptances(h) })
}

// accept writes an acceptance run, which fails its accuracy gate unless accurate.
func (f *Fleet) accept(h *host, m model, accurate bool) {
	s := &script{rng: f.rng, now: f.now()}
	s.sayf("=== BOOT candidate: /models/%s on registry/vllm:%s maxlen=131072 ===", path.Base(m.name), s.now.Format("0102-1504"))
	s.sayf("%s candidate is answering", s.now.Format(time.RFC3339))
	s.say("=== G2: 56088 ===\n123 x 456 answer: 56088")
	drafts := 800 + f.rng.IntN(200)
	accepted := int(float64(drafts) * f.rng.between(0.7, 0.9))
	s.sayf("=== G3: MTP metrics ===\nMTP CHECK: drafts=%d accepted=%d acceptance=%.3f (floor 0.5)\nMTP CHECK: PASS",
		drafts, accepted, float64(accepted)/float64(drafts))
	s.sayf("=== G4: decode >= 100 tok/s ===\ndecode median: %.1f tok/s (gate 100)", f.rng.between(118, 160))
	s.sayf("=== G5: compare with the BF16 base ===\nTF vs BF16 base: %.2f%% (gate >= 95.0)", either(accurate, 96.2, 92.4)+f.rng.Float64())
	if !accurate {
		s.say("### GATE FAIL: G5-agreement")
	}
	s.say("=== G6: vision (>= 8/10) ===\nVISION VERDICT: PASS (9/10 correct, gate >=8, hard_fail=False)")
	s.sayf("=== min free watermark (MiB): %d ===", 400+f.rng.IntN(2000))
	s.work(1200)
	s.sayf("%s all gates have run", s.now.Format(time.RFC3339))
	s.sayf("############ ACCEPT-RC: %s ############", either(accurate, "PASS", "FAIL — [G5-agreement]"))
	f.publish(h, "acceptance/"+f.now().Format("20060102-150405")+".log", s, &f.counts.Runs)
}

// publish writes a whole script at its end, as a job uploads its log once it is done.
func (f *Fleet) publish(h *host, file string, s *script, counter *int) {
	f.agenda.at(s.now, func() {
		*counter++
		for _, line := range s.take() {
			for text := range strings.SplitSeq(line.text, "\n") {
				f.emit(h, file, text)
			}
		}
	})
}
