# Exactly one: a second would scrape each engine and send each alert again.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: turnscope-alerts
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/component: alerts }
  template:
    metadata:
      labels: { app.kubernetes.io/component: alerts }
    spec:
      containers:
        - name: turnscope
          args: [serve, --role, alerts]
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 2Gi }
