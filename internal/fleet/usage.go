package fleet

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"time"

	"github.com/google/uuid"
)

// heartbeatPeriod is vLLM's ten minutes plus the time its POST usually takes.
const heartbeatPeriod = 600*time.Second + 600*time.Millisecond

func (r random) uuid() string {
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:8], r.Uint64())
	binary.BigEndian.PutUint64(id[8:], r.Uint64())
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return id.String()
}

// recordFields is the text of a usage record before and after its log_time.
// The zero value is a heartbeat's.
type recordFields struct{ before, after string }

// appendRecord spaces and orders the keys as Python's json module does for vLLM.
func (f recordFields) appendRecord(dst []byte, id string, at time.Time) []byte {
	dst = append(append(append(dst, `{"uuid": "`...), id...), `", `...)
	dst = append(append(dst, f.before...), `"log_time": `...)
	dst = strconv.AppendInt(dst, at.UnixNano(), 10)
	return append(append(dst, f.after...), '}')
}

// startFields renders the fields that the configured release reports.
func (c config) startFields() recordFields {
	m := c.machine
	before := fmt.Sprintf(`"provider": %q, "num_cpu": %d, "cpu_type": %q, "cpu_family_model_stepping": %q, "total_memory": %d, `+
		`"architecture": "x86_64", "platform": "Linux-6.8.0-90-generic-x86_64-with-glibc2.39", "cuda_runtime": "12.9", `+
		`"gpu_count": %d, "gpu_type": %q, "gpu_memory_per_device": %d, "env_var_json": %q, `+
		`"model_architecture": %q, "vllm_version": %q, "context": %q, `,
		m.provider, m.cpus, m.cpu, m.cpuVersion, m.memoryGiB*gib, m.gpus, m.gpu, m.gpuBytes,
		`{"VLLM_USE_MODELSCOPE": false, "VLLM_USE_FLASHINFER_SAMPLER": null, "VLLM_PP_LAYER_PARTITION": null, "VLLM_USE_TRITON_AWQ": false, "VLLM_ENABLE_V1_MULTIPROCESSING": true}`,
		c.model.architecture, c.release, either(c.offline, "LLM_CLASS", "OPENAI_API_SERVER"))
	after := fmt.Sprintf(`, "source": %q, "dtype": "torch.bfloat16", "tensor_parallel_size": %d, "block_size": 16, `+
		`"gpu_memory_utilization": %v, "quantization": %s, "kv_cache_dtype": %q, "enable_lora": false, `+
		`"enable_prefix_caching": %t, "enforce_eager": %t, "disable_custom_all_reduce": false`,
		either(c.offline, "production", "production-docker-image"), c.parallel, c.utilization,
		either(c.model.quantization == "", "null", strconv.Quote(c.model.quantization)), c.kvDtype, !c.offline, c.eager)
	if c.release.since(10, 2) {
		after += `, "kv_cache_memory_bytes": null`
	}
	if c.release.since(11, 1) {
		after += `, "data_parallel_size": 1, "pipeline_parallel_size": 1, "enable_expert_parallel": false, ` +
			`"all2all_backend": "allgather_reducescatter", "kv_connector": null`
	}
	if c.release.since(24, 0) {
		after += fmt.Sprintf(`, "max_model_len": %d, "max_num_seqs": 256, "max_num_batched_tokens": 8192, "num_experts": %d, `+
			`"spec_decode_method": %s, "num_speculative_tokens": %s`, c.context, c.model.experts,
			either(c.draftTokens > 0, `"eagle3"`, "null"), either(c.draftTokens > 0, strconv.Itoa(c.draftTokens), "null"))
	}
	return recordFields{before, after}
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

const usageFile = "usage_stats.json"

// reportUsage writes an engine's start record now and its heartbeats until it ends.
func (f *Fleet) reportUsage(h *host, c config, id string, end time.Time) {
	f.emit(h, usageFile, string(c.startFields().appendRecord(nil, id, f.now())), &f.counts.Engines)
	var beat func()
	beat = func() {
		if f.now().Before(end) {
			f.emit(h, usageFile, string(recordFields{}.appendRecord(nil, id, f.now())), &f.counts.Heartbeats)
			f.agenda.after(heartbeatPeriod+f.rng.span(-200*time.Millisecond, 200*time.Millisecond), beat)
		}
	}
	f.agenda.after(heartbeatPeriod, beat)
}

// newUUID names a process that is about to write its start record.
func (f *Fleet) newUUID(h *host) string {
	if !h.silent {
		f.counts.UUIDs++
	}
	return f.rng.uuid()
}

// tearRecord writes the front half of a heartbeat, as a full disk would.
func (f *Fleet) tearRecord(h *host) {
	record := recordFields{}.appendRecord(nil, f.rng.uuid(), f.now())
	f.emit(h, usageFile, string(record[:len(record)*2/3]), &f.counts.Rejects)
}
