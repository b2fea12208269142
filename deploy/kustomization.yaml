# Turnscope on Kubernetes, with each role in its own pods. It needs a ClickHouse and a secret: see docs/reference/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kubernetes/receiver.yaml
  - kubernetes/builder.yaml
  - kubernetes/api.yaml
  - kubernetes/alerts.yaml
patches:
  - path: kubernetes/every-pod.yaml
    target: { kind: Deployment|StatefulSet }
labels:
  - pairs: { app.kubernetes.io/name: turnscope }
    includeSelectors: true
images:
  # No image is published. Build the Dockerfile, and name where you pushed it.
  - { name: turnscope, newName: registry.example.com/turnscope, newTag: 0.1.0 }
configMapGenerator:
  - name: turnscope-config
    files: [turnscope.yaml]
  - name: turnscope-flags
    literals:
      - TURNSCOPE_CONFIG=/etc/turnscope/turnscope.yaml
      - TURNSCOPE_PUBLIC_URL=https://turnscope.example.com
      # - TURNSCOPE_CLICKHOUSE_CLUSTER=NAME
