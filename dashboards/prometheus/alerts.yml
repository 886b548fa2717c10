# Alerting rules for convwatch-server's /metrics; docs/dashboard.md lists them.
# Servers that share a database report the same figures by target, so those are joined with max, not sum.
groups:
  - name: convwatch-results
    rules:
      - alert: ConvwatchWrongResults
        expr: max by (target) (convwatch_open_regressions{kind="wrong_result", confidence="confirmed"}) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.target }} computes wrong results (problems: {{ $value }})."

      - alert: ConvwatchOpenRegressions
        expr: |
          sum by (target) (
            max by (target, kind) (convwatch_open_regressions{kind!="wrong_result", confidence="confirmed"})
          ) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.target }} has confirmed regressions (findings: {{ $value }})."

      - alert: ConvwatchNightlyLate
        expr: max by (target) (convwatch_late_nightlies) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "A nightly run of {{ $labels.target }} did not arrive."

  - name: convwatch-server
    rules:
      - alert: ConvwatchDown
        expr: absent(convwatch_build_info)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No convwatch server answers Prometheus.

      - alert: ConvwatchDatabaseDown
        expr: convwatch_database_up == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot reach its database."

      # A status gets its series with its first answer, which increase() alone would miss.
      # 503 asks the client to try again, and agents do.
      - alert: ConvwatchServerErrors
        expr: |
          sum by (instance) (
            increase(convwatch_http_requests_total{status=~"5..", status!="503"}[15m]) > 0
            or
            convwatch_http_requests_total{status=~"5..", status!="503"}
              unless convwatch_http_requests_total offset 15m
          ) > 0
        labels:
          severity: warning
        annotations:
          summary: "Requests failed on {{ $labels.instance }} in the last 15 minutes; its log has the cause."

      - alert: ConvwatchServerBusy
        expr: |
          sum by (instance) (rate(convwatch_http_requests_total{status="503"}[5m]))
            / sum by (instance) (rate(convwatch_http_requests_total[5m])) > 0.05
          unless on (instance) convwatch_database_up == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} turns away {{ $value | humanizePercentage }} of its requests."

      - alert: ConvwatchWebhooksStuck
        expr: max(convwatch_webhook_pending) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Webhook messages have been waiting for 30 minutes.
