# The dashboard and the API. A sign-in holds on every pod. Point an Ingress at the service.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: turnscope-api
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/component: api }
  template:
    metadata:
      labels: { app.kubernetes.io/component: api }
    spec:
      containers:
        - name: turnscope
          args: [serve, --role, api]
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 2Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: turnscope
spec:
  selector: { app.kubernetes.io/component: api }
  ports:
    - { name: http, port: 4319 }
