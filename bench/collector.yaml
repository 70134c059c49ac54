# Batches are large and the queue blocks when full, so that the Collector is at its fastest and drops nothing.
receivers:
  file_log:
    include: [{{printf "%q" .Path}}]
    start_at: beginning
    include_file_name: false
    {{- if .ParseJSON}}
    operators:
      - type: json_parser
    {{- end}}
exporters:
  clickhouse:
    endpoint: tcp://{{.Address}}
    username: {{.Login.User}}
    password: {{.Login.Password}}
    database: default
    async_insert: false
    timeout: 60s
    sending_queue:
      block_on_overflow: true
      num_consumers: 2
      sizer: items
      queue_size: 60000
      batch: {min_size: 20000, flush_timeout: 200ms}
service:
  telemetry:
    metrics: {level: none}
    logs: {level: warn}
  pipelines:
    logs: {receivers: [file_log], exporters: [clickhouse]}
