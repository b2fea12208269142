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
        # The embedded engine's version, and the newest.
        clickhouse: ["26.7", latest]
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
      - run: npm run build
      - run: docker compose up --detach --wait
      - run: npx vitest run --config testing/storage.vitest.config.ts
        env:
          TEST_CLICKHOUSE_URL: http://turnscope:turnscope@127.0.0.1:8123
          TEST_CLICKHOUSE_CLUSTER: tests
      - if: failure()
        run: docker compose logs --tail 200
