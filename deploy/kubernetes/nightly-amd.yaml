# One GPU pool; copy this file for each. The secret convwatch-agent holds a `token` with the submit role.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: convwatch-mi300x
spec:
  schedule: "0 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      activeDeadlineSeconds: 21600
      backoffLimit: 2
      # A regression (1) or bad usage (2) would only repeat. Anything else is tried again.
      podFailurePolicy:
        rules:
          - action: FailJob
            onExitCodes: {operator: In, values: [1, 2]}
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          nodeSelector: {convwatch/pool: mi300x}
          tolerations:
            - {key: amd.com/gpu, operator: Exists, effect: NoSchedule}
          securityContext:
            runAsNonRoot: true
            fsGroup: 10001
            # The ids of the groups video and render on the nodes, which own /dev/kfd and /dev/dri.
            supplementalGroups: [44, 110]
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: agent
              image: convwatch-agent-rocm
              args: [run, resnet50, --backend, miopen, --batch, "256", --server, "http://convwatch"]
              env:
                - name: CONVWATCH_TOKEN
                  valueFrom:
                    secretKeyRef: {name: convwatch-agent, key: token}
                - {name: CONVWATCH_SPOOL, value: /spool}
              # Equal requests and limits: a starved host thread would show in the times.
              resources:
                limits: {cpu: "4", memory: 16Gi, amd.com/gpu: "1"}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: spool, mountPath: /spool}
          volumes:
            - name: spool
              persistentVolumeClaim: {claimName: convwatch-mi300x-spool}
---
# Runs that could not be delivered wait here for the next night.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: convwatch-mi300x-spool
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
