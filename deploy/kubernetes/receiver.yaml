# Receivers keep no state, so any number can run.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: turnscope-receiver
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/component: receiver }
  template:
    metadata:
      labels: { app.kubernetes.io/component: receiver }
    spec:
      containers:
        - name: turnscope
          args: [serve, --role, receiver]
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 2Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: turnscope-otlp
spec:
  selector: { app.kubernetes.io/component: receiver }
  ports:
    - { name: otlp-http, port: 4318 }
    - { name: otlp-grpc, port: 4317, appProtocol: kubernetes.io/h2c }
