package fleet

import (
	"math"
	"slices"
	"time"
)

// runJobs keeps one GPU busy, on and off, with researchers' offline scripts.
// They leave usage records and no logs, and most end before a heartbeat.
func (f *Fleet) runJobs(h *host, gpu int) {
	c := config{
		machine:     h.machine,
		model:       pick(f.rng, qwen, qwen, qwen, llamaSmall, gemma, mistral),
		release:     f.releaseAt(pick(f.rng, early, late)),
		utilization: pick(f.rng, 0.92, 0.92, 0.92, 0.85, 0.85, 0.7, 0.5),
		context:     pick(f.rng, 4096, 8192, 16384),
		eager:       f.rng.chance(0.3),
		offline:     true,
	}.withDefaults()
	life := seconds(min(60+420*math.Exp(1.9*f.rng.NormFloat64()), day.Seconds()))
	f.runJob(h, gpu, c, f.newUUID(h), life)
	f.agenda.after(life+f.rng.span(2*time.Minute, 7*time.Hour), func() { f.runJobs(h, gpu) })
}

// releaseAt is the release that a wave of the roll-out has reached by now.
func (f *Fleet) releaseAt(rollout []float64) release {
	arrived, _ := slices.BinarySearchFunc(rollout, f.now(), func(progress float64, now time.Time) int { return f.partway(progress).Compare(now) })
	return releases[arrived]
}

func (f *Fleet) runJob(h *host, gpu int, c config, id string, life time.Duration) {
	end := f.now().Add(life)
	h.occupy(gpu, c, process{pid: h.nextPID(f.rng), name: "VLLM::EngineCore", started: f.now().Add(-9 * time.Second), ends: end, load: 0.95})
	f.reportUsage(h, c, id, end)
}

// runRollouts is a training run that forks three engines, which inherit one UUID.
func (f *Fleet) runRollouts(h *host) {
	c := config{machine: h.machine, model: qwen, release: f.releaseAt(late), utilization: 0.6, context: 8192, offline: true}.withDefaults()
	id, life := f.newUUID(h), f.rng.span(day, 4*day)
	for gpu := range 3 {
		f.agenda.after(time.Duration(gpu)*6*time.Minute, func() { f.runJob(h, gpu, c, id, life) })
	}
	f.agenda.after(life+f.rng.span(6*time.Hour, 2*day), func() { f.runRollouts(h) })
}

// runSweep starts one configuration over and over, a couple of minutes apart.
func (f *Fleet) runSweep(h *host, gpu int) {
	c := config{machine: h.machine, model: gemma, release: releases[3], utilization: 0.45, context: 2048, eager: true, offline: true}.withDefaults()
	for i := range 16 {
		f.agenda.after(time.Duration(i)*110*time.Second, func() { f.runJob(h, gpu, c, f.newUUID(h), 80*time.Second) })
	}
}

// leakMemory ends an engine but leaves its worker on the GPU.
func (f *Fleet) leakMemory(h *host, gpu int) {
	c := config{machine: h.machine, model: llamaSmall, release: releases[3], utilization: 0.8, offline: true}.withDefaults()
	h.occupy(gpu, c, process{pid: h.nextPID(f.rng), name: "VLLM::EngineCore", started: f.now().Add(-9 * time.Second), ends: f.present.Add(day)})
	f.reportUsage(h, c, f.newUUID(h), f.now().Add(95*time.Minute))
}
