# Servers keep no state, so any number can share one PostgreSQL. The secret convwatch-database holds its `url`.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: convwatch-server
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: convwatch-server}
  template:
    metadata:
      labels: {app.kubernetes.io/name: convwatch-server}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
    spec:
      automountServiceAccountToken: false
      # Otherwise Kubernetes would set variables named CONVWATCH_* after the service.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: convwatch-server}
      containers:
        - name: server
          image: convwatch-server
          args: [--listen, "0.0.0.0:8080"]
          env:
            - name: CONVWATCH_DATABASE
              valueFrom:
                secretKeyRef: {name: convwatch-database, key: url}
          ports:
            - {name: http, containerPort: 8080}
          # Leaves ten minutes for migrations.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: convwatch
spec:
  selector: {app.kubernetes.io/name: convwatch-server}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: convwatch-server
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: convwatch-server}
