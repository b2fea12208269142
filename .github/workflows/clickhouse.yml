# The storage tests against real ClickHouse servers: two shards of two replicas, and a Keeper.
name: ClickHouse

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  storage:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        # LTS lines: the oldest that is supported, and that of deploy/compose.yaml.
        clickhouse: ["25.8", "26.8"]
    env:
      CLICKHOUSE_VERSION: ${{ matrix.clickhouse }}
      COMPOSE_FILE: .github/clickhouse/compose.yaml
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - run: docker compose up --detach --wait
      - run: npm run test:storage
        env:
          TEST_CLICKHOUSE_URL: http://turnscope:turnscope@127.0.0.1:8123
          TEST_CLICKHOUSE_CLUSTER: tests
      - if: failure()
        run: docker compose logs --tail 200
