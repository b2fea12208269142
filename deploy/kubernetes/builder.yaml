# Builders split the traces. The number after the slash in --shard must equal `replicas`.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: turnscope-builder
spec:
  replicas: 2
  serviceName: turnscope-builder
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/component: builder }
  template:
    metadata:
      labels: { app.kubernetes.io/component: builder }
    spec:
      containers:
        - name: turnscope
          args: [serve, --role, builder, --shard, "$(POD_INDEX)/2"]
          env:
            - name: POD_INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['apps.kubernetes.io/pod-index']
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 2Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: turnscope-builder
spec:
  clusterIP: None
  selector: { app.kubernetes.io/component: builder }
  ports:
    - { name: http, port: 4319 }
