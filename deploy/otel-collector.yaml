# An OpenTelemetry Collector (the contrib distribution) to run beside the agents. What it has acknowledged waits on
# disk until Turnscope has stored it, through an outage or a restart of either.
extensions:
  file_storage:
    directory: ${env:QUEUE_DIRECTORY:-/var/lib/otelcol/queue}
    create_directory: true
    fsync: true

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:OTLP_GRPC_ADDRESS:-127.0.0.1:4317}
      http:
        endpoint: ${env:OTLP_HTTP_ADDRESS:-127.0.0.1:4318}

exporters:
  otlp_http:
    endpoint: ${env:TURNSCOPE_URL}
    headers:
      Authorization: Bearer ${env:INGEST_TOKEN}
    sending_queue:
      storage: file_storage
      # When it is full, agents get a refusal that they retry.
      sizer: bytes
      queue_size: 5000000000
    retry_on_failure:
      # By default a batch is dropped after five minutes.
      max_elapsed_time: 0s

service:
  extensions: [file_storage]
  # No batch processor, which holds acknowledged spans in memory, and no sampler, which skews the percentiles.
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [otlp_http]
    metrics:
      receivers: [otlp]
      exporters: [otlp_http]
