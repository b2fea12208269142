# What the four roles share. The kustomization applies it to each, whatever its kind and name.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-pod
spec:
  template:
    spec:
      # Or the service "turnscope" would set TURNSCOPE_PORT to tcp://….
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: turnscope
          image: turnscope
          envFrom:
            - configMapRef: { name: turnscope-flags }
            - secretRef: { name: turnscope }
          startupProbe:
            httpGet: { path: /healthz, port: 4319 }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: 4319 }
            timeoutSeconds: 10
          readinessProbe:
            httpGet: { path: /readyz, port: 4319 }
            timeoutSeconds: 10
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/turnscope, readOnly: true }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: turnscope-config } }
        - { name: scratch, emptyDir: {} }
