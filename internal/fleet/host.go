package fleet

import (
	"math"
	"slices"
	"time"
)

type host struct {
	name, team string
	machine    machine
	gpus       []gpu
	lastPID    int
	// A silent host goes on running, but its files are out of reach.
	silent bool
}

type gpu struct {
	uuid      string
	processes []process
}

type process struct {
	pid           int
	name          string
	started, ends time.Time
	bytes         int64
	load          float64
}

func (h *host) installGPUs(r random) {
	for range h.machine.gpus {
		h.gpus = append(h.gpus, gpu{uuid: "GPU-" + r.uuid()})
	}
}

func (h *host) nextPID(r random) int {
	h.lastPID += 1000 + r.IntN(9000)
	return h.lastPID % 4_000_000
}

// occupy puts one process of an engine on each of its GPUs.
func (h *host) occupy(firstGPU int, c config, p process) {
	p.bytes = int64(float64(h.machine.gpuBytes) * (c.utilization - 0.018))
	for rank := range c.parallel {
		g := &h.gpus[firstGPU+rank]
		g.processes = append(g.processes, p)
		p.pid++
	}
}

// sampleGPUs writes what Tacho's own sampler would print on this host.
func (f *Fleet) sampleGPUs(h *host) {
	const driverBytes = 480 << 20
	for index := range h.gpus {
		g := &h.gpus[index]
		g.processes = slices.DeleteFunc(g.processes, func(p process) bool { return !p.ends.After(f.now()) })
		used, busy, processes := int64(driverBytes), 0.0, []object{}
		for _, p := range g.processes {
			if p.started.After(f.now()) {
				continue
			}
			used += p.bytes
			busy = min(1, busy+f.traffic(math.Sqrt(p.load)))
			processes = append(processes, object{"pid": p.pid, "name": p.name,
				"started_at": p.started.Format(time.RFC3339), "memory_used_bytes": p.bytes})
		}
		f.emitJSON(h, "gpus.jsonl", object{
			"format": "tacho.gpu/v1", "time": f.now().Format("2006-01-02T15:04:05.000Z"),
			"gpu_index": index, "gpu_uuid": g.uuid, "gpu_name": h.machine.gpu,
			"memory_used_bytes": used, "memory_total_bytes": h.machine.gpuBytes, "utilization": math.Round(busy*100) / 100,
			"power_w": math.Round(h.machine.watts * (0.12 + 0.8*busy)), "temperature_c": int(32 + 40*busy), "processes": processes,
		}, &f.counts.GPUSamples)
	}
	f.agenda.at(f.nextSample(), func() { f.sampleGPUs(h) })
}
