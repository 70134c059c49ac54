# SGLang's server. It does not log its version.
engine: sglang
rules:
  - match: 'server_args=(?:ServerArgs\(|\{)'
    begin: 1
    texts: {mode: server}
    settings:
      model_path: model
      mem_fraction_static: gpu_memory_utilization
      tp_size: tensor_parallel_size
      pp_size: pipeline_parallel_size
      dp_size: data_parallel_size
      enable_dp_attention: dp_attention
      context_length: max_model_len
    phase: config
  - match: 'Init torch distributed begin|Init parallel begin'
    phase: engine

  # A draft model repeats these lines.
  - match: 'Load weight begin\. '
    begin: implied
    phase: weights
  - match: 'Load weight end\. (?:elapsed=([\d.]+) s, )?(?:type=(\w+))?(?:.*mem usage=([\d.]+) GB)?'
    numbers: {weights_s: $1, weights_gib: $3}
    texts: {architecture: $2}
    phase: weights

  - match: 'KV Cache is allocated\..*?#tokens: ([\d,]*\d)'
    numbers: {kv_pool_tokens: $1}
    phase: kv_cache
  - match: 'KV Cache is allocated\..* KV? size: ([\d.]+) GB'
    numbers: {kv_cache_gib: $1}
  - match: 'KV Cache is allocated\..*, V size: ([\d.]+) GB'
    numbers: {kv_cache_gib: $1}
  - match: 'Capture .* graph begin'
    phase: graphs
  - match: 'Capture .* graph end\.(?: (?:Time elapsed: |elapsed=)([\d.]+) ?s)?'
    numbers: {graphs_s: $1}
    phase: graphs
  - match: '\bmax_total_num_tokens=(\d+), (?:.*context_len=(\d+))?'
    begin: implied
    numbers: {kv_cache_tokens: $1}
    texts: {max_model_len: $2}
    phase: frontend

  # Uvicorn reports that it is up before the warm-up request has run.
  - match: 'The server is fired up and ready to roll'
    begin: implied
    event: ready

  - match: 'Prefill batch'
    stats:
      prompt_tokens_per_s: 'input throughput (token/s):'
      new_tokens: '#new-token:'
      cached_tokens: '#cached-token:'
      running: '#running-req:'
      waiting: '#queue-req:'
      kv_usage_share: 'token usage:'
  - match: 'gen throughput \(token/s\):'
    begin: implied
    event: serving
    stats:
      generation_tokens_per_s: 'gen throughput (token/s):'
      running: '#running-req:'
      waiting: '#queue-req:'
      kv_usage_share: 'token usage:'
      draft_acceptance_length: 'accept len:'
      draft_acceptance_share: 'accept rate:'

  - match: 'SIGTERM received|^KeyboardInterrupt$'
    event: stop
  - match: 'Application shutdown complete'
    event: exit

  - match: 'The memory capacity is unbalanced'
    fail: gpu_occupied
  - match: 'Not enough memory\. Please try to increase --mem-fraction-static|leave no GPU memory for the KV cache'
    fail: no_kv_memory
  - match: 'OutOfMemoryError: (?:CUDA|HIP) out of memory|(?:Error|failed): CUDA (?:error: )?out of memory'
    fail: cuda_oom
  - match: '(?:Error: |terminated with exception: )NCCL error|Watchdog caught collective operation timeout'
    fail: nccl
  - match: 'No CUDA GPUs are available|Found no NVIDIA driver on your system|No accelerator \(.*\) (?:or platform plugin )?is available'
    fail: no_device
  - match: 'crashed with exit code -?\d|scheduler is dead\. Please check'
    fail: worker_died

  - match: ' hit an exception|Received sigquit from a child process|SIGQUIT received|Initialization failed\. warmup error|Watchdog timeout \('
    fail: other
  - match: '^[\w.]*(?:Error: |Exception: )|^AssertionError$'
    exception: true
