# A throwaway cluster for the workflow. Only its first node is reachable, on loopback.
x-node: &node
  image: clickhouse/clickhouse-server:${CLICKHOUSE_VERSION:-26.8}
  volumes: ["./cluster.xml:/etc/clickhouse-server/config.d/cluster.xml:ro"]
  depends_on: [keeper]
  healthcheck:
    test:
      - CMD-SHELL
      - clickhouse-client --user turnscope --password turnscope --query "SELECT name FROM system.zookeeper WHERE path = '/'"
    interval: 2s
    retries: 60

x-user: &user
  CLICKHOUSE_USER: turnscope
  CLICKHOUSE_PASSWORD: turnscope

services:
  keeper:
    image: clickhouse/clickhouse-keeper:${CLICKHOUSE_VERSION:-26.8}
    volumes: ["./keeper.xml:/etc/clickhouse-keeper/keeper_config.xml:ro"]
  one-a:
    <<: *node
    hostname: one-a
    environment: { <<: *user, SHARD: one, REPLICA: one-a }
    ports: ["127.0.0.1:8123:8123"]
  one-b:
    <<: *node
    hostname: one-b
    environment: { <<: *user, SHARD: one, REPLICA: one-b }
  two-a:
    <<: *node
    hostname: two-a
    environment: { <<: *user, SHARD: two, REPLICA: two-a }
  two-b:
    <<: *node
    hostname: two-b
    environment: { <<: *user, SHARD: two, REPLICA: two-b }
