# Turnscope on a ClickHouse server. The secrets come from .env in this folder: see docs/reference/deployment.md.
name: turnscope

services:
  clickhouse:
    image: clickhouse/clickhouse-server:26.8
    restart: unless-stopped
    environment:
      CLICKHOUSE_DB: turnscope
      CLICKHOUSE_USER: turnscope
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?set it in deploy/.env}
    volumes: ["clickhouse:/var/lib/clickhouse"]
    ulimits: { nofile: 262144 }
    healthcheck:
      # By the service's name: on its first start, the image runs a temporary server on loopback alone.
      test: [CMD, wget, --quiet, --spider, "http://clickhouse:8123/ping"]
      interval: 5s
      retries: 24

  turnscope:
    build: ..
    restart: unless-stopped
    depends_on:
      clickhouse: { condition: service_healthy }
    environment:
      TURNSCOPE_CLICKHOUSE_URL: http://turnscope:${CLICKHOUSE_PASSWORD}@clickhouse:8123/turnscope
      TURNSCOPE_CONFIG: /etc/turnscope/turnscope.yaml
      TURNSCOPE_PUBLIC_URL: ${TURNSCOPE_PUBLIC_URL:-http://localhost:4319}
      INGEST_TOKEN: ${INGEST_TOKEN:?set it in deploy/.env}
      VIEWER_TOKEN: ${VIEWER_TOKEN:?set it in deploy/.env}
      ADMIN_TOKEN: ${ADMIN_TOKEN:?set it in deploy/.env}
    volumes: ["./turnscope.yaml:/etc/turnscope/turnscope.yaml:ro"]
    # Docker's published ports bypass the host's firewall, so other machines get in only with BIND_ADDRESS=0.0.0.0.
    ports:
      - ${BIND_ADDRESS:-127.0.0.1}:4319:4319
      - ${BIND_ADDRESS:-127.0.0.1}:4318:4318
      - ${BIND_ADDRESS:-127.0.0.1}:4317:4317
    stop_grace_period: 45s
    healthcheck:
      test: [CMD, node, --eval, "fetch('http://127.0.0.1:4319/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
      interval: 15s

volumes:
  clickhouse:
