package usage

// Type is how a known field is stored.
type Type uint8

// The types of fields.
const (
	Text Type = iota
	Integer
	Real
	Flag
)

// Field is a key of a start record that has a column of its own.
type Field struct {
	Name string
	Type Type
}

// Fields lists the known keys. A new one needs a row here, a migration that
// adds its column to usage_configs, and a line in the engines view.
var Fields = []Field{
	{"model_architecture", Text},
	{"vllm_version", Text},
	{"context", Text},
	{"source", Text},
	{"provider", Text},
	{"num_cpu", Integer},
	{"cpu_type", Text},
	{"cpu_family_model_stepping", Text},
	{"total_memory", Integer},
	{"architecture", Text},
	{"platform", Text},
	{"cuda_runtime", Text},
	{"xpu_runtime", Text},
	{"gpu_count", Integer},
	{"gpu_type", Text},
	{"gpu_memory_per_device", Integer},
	{"env_var_json", Text},
	{"dtype", Text},
	{"quantization", Text},
	{"kv_cache_dtype", Text},
	{"block_size", Integer},
	{"gpu_memory_utilization", Real},
	{"kv_cache_memory_bytes", Integer},
	{"tensor_parallel_size", Integer},
	{"pipeline_parallel_size", Integer},
	{"data_parallel_size", Integer},
	{"enable_expert_parallel", Flag},
	{"all2all_backend", Text},
	{"kv_connector", Text},
	{"enable_lora", Flag},
	{"enable_prompt_adapter", Flag},
	{"enable_prefix_caching", Flag},
	{"enforce_eager", Flag},
	{"disable_custom_all_reduce", Flag},
	{"max_model_len", Integer},
	{"max_num_seqs", Integer},
	{"max_num_batched_tokens", Integer},
	{"num_experts", Integer},
	{"num_redundant_experts", Integer},
	{"enable_eplb", Flag},
	{"attention_backend", Text},
	{"compilation_mode", Text},
	{"spec_decode_method", Text},
	{"num_speculative_tokens", Integer},
}

var fieldIndex = func() map[string]int {
	index := make(map[string]int, len(Fields))
	for i, field := range Fields {
		index[field.Name] = i
	}
	return index
}()
