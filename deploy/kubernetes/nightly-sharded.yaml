# A pool's night in four shards, each on all the cards of a node. List it in kustomization.yaml in place of
# nightly-amd.yaml. It needs Kubernetes 1.29. The secret convwatch-agent holds a `token` with the submit role.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: convwatch-mi300x-sharded
spec:
  schedule: "0 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      completionMode: Indexed
      # Change this together with the number in --shard.
      completions: 4
      parallelism: 4
      activeDeadlineSeconds: 21600
      backoffLimitPerIndex: 2
      # A regression (1) or bad usage (2) would only repeat, and must not stop the other shards.
      podFailurePolicy:
        rules:
          - action: FailIndex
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
              args: [run, resnet50, --backend, miopen, --batch, "256", --devices, all, --shard, "$(SHARD)/4",
                     --build, "$(JOB)", --retries, "10", --server, "http://convwatch"]
              env:
                - name: SHARD
                  valueFrom:
                    fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}
                - name: JOB
                  valueFrom:
                    fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}
                - name: CONVWATCH_TOKEN
                  valueFrom:
                    secretKeyRef: {name: convwatch-agent, key: token}
                - {name: CONVWATCH_SPOOL, value: /spool}
              # Equal requests and limits: a starved host thread would show in the times.
              resources:
                limits: {cpu: "32", memory: 128Gi, amd.com/gpu: "8"}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: spool, mountPath: /spool}
          volumes:
            # A shard that cannot deliver exits with 3, and is measured again in a new pod.
            - name: spool
              emptyDir: {}
