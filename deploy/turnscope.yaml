# yaml-language-server: $schema=../docs/turnscope.schema.json
tokens:
  - { name: agents, role: ingest, token: "${INGEST_TOKEN}" }
  - { name: team, role: viewer, token: "${VIEWER_TOKEN}" }
  - { name: operators, role: admin, token: "${ADMIN_TOKEN}" }
