# A model's deployment: a header of `key: value` lines, then stages that run one after another.
# Lines of other submissions leak into these logs, so a line that names one is checked with `of`.
pipeline: deployment
recognize: ['Running pipeline stage \w', 'Pipeline stage \w+ completed in ']
split:
  - '(?:Running pipeline|Pipeline) stage \w|run pipeline |Received (?:healthy |no )?response|Inference service \S+ ready'
  - '\S+ status is now |[\w-]+-uploader: |Creating inference service |Failed to get response |Resubmit model'
  - '(?:[a-z]+(?:_[a-z]+)+|status|timestamp|formatter): '
rules:
  - match: '^developer_uid: '
    begin: 1
  - match: '^submission_id: (\S+)'
    begin: 2
    run: {name: $1}
  - match: '^status: (\w+)$'
    header: true
    run: {status: $1}
  - match: '^([a-z][a-z0-9_]*): (.*)'
    header: true
    attributes: {$1: $2}
  - match: '^run pipeline %s'
    begin: fallback
  - match: '^Creating inference service (\S+)'
    run: {name: $1}
  - match: '^(\S+) status is now (\w+)'
    of: $1
    run: {status: $2}

  - match: 'Running pipeline stage (\w\S*)'
    stage: {name: $1}
  - match: 'Pipeline stage (\w\S*) completed in ([\d.,]+) ?s'
    stage: {name: $1, seconds: $2}
  # This line spells the stage's name differently, so it counts for the stage that is running.
  - match: 'Pipeline stage \S+ skipped'
    stage: {status: skipped}

  - match: '^(\S+)-(?:uploader|mkmlizer): .*Downloaded (?:to .* )?in ([\d.]+)s'
    of: $1
    measurement: {name: download, value: $2, unit: s}
  - match: '^(\S+)-uploader: .*''peak_ram'': ([\d.]+)GB'
    of: $1
    measurement: {name: peak_ram, value: $2, unit: GB}
  - match: '^(\S+)-uploader: .*''peak_vram'': ([\d.]+)GB'
    of: $1
    measurement: {name: peak_vram, value: $2, unit: GB}
  - match: 'Inference service (\S+) ready after ([\d.]+)s'
    of: $1
    measurement: {name: service_ready, value: $2, unit: s}
  - match: 'Received (?:healthy response to inference request|(?:healthy )?response to inference request with status code 2\d\d) in ([\d.]+)s'
    measurement: {name: probe_latency, value: $1, unit: s}
  - match: 'Received (?:no|unhealthy) response to inference request|response to inference request with status code [^2]'
    measurement: {name: probe_failed, value: 1, unit: requests}
