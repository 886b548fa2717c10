# Unit tests of the alerting rules, for `promtool test rules`; test_monitoring_files.py runs them.
rule_files: [../../dashboards/prometheus/alerts.yml]
evaluation_interval: 1m
tests:
  - name: confirmed regressions alert once for all replicas, until they are fixed
    interval: 1m
    input_series:
      - {series: 'convwatch_open_regressions{instance="1", target="a", kind="slowdown", confidence="confirmed"}', values: 5x10 stale}
      - {series: 'convwatch_open_regressions{instance="2", target="a", kind="slowdown", confidence="confirmed"}', values: 5x10 stale}
      - {series: 'convwatch_open_regressions{instance="1", target="a", kind="failure", confidence="confirmed"}', values: 1x10 stale}
      - {series: 'convwatch_open_regressions{instance="1", target="b", kind="slowdown", confidence="suspected"}', values: 9x20}
      - {series: 'convwatch_open_regressions{instance="1", target="c", kind="wrong_result", confidence="confirmed"}', values: 2x20}
    alert_rule_test:
      - {alertname: ConvwatchOpenRegressions, eval_time: 4m}
      - alertname: ConvwatchOpenRegressions
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, target: a}
            exp_annotations: {summary: "a has confirmed regressions (findings: 6)."}
      - {alertname: ConvwatchOpenRegressions, eval_time: 12m}
      - alertname: ConvwatchWrongResults
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, target: c}
            exp_annotations: {summary: "c computes wrong results (problems: 2)."}

  - name: a late nightly
    interval: 1m
    input_series:
      - {series: 'convwatch_late_nightlies{target="a"}', values: 0x9 1x9 0x9}
      - {series: 'convwatch_late_nightlies{target="b"}', values: 0x29}
    alert_rule_test:
      - {alertname: ConvwatchNightlyLate, eval_time: 9m}
      - alertname: ConvwatchNightlyLate
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, target: a}
            exp_annotations: {summary: A nightly run of a did not arrive.}
      - {alertname: ConvwatchNightlyLate, eval_time: 21m}

  - name: the very first 500 alerts, and so does a later one
    interval: 1m
    input_series:
      - {series: 'convwatch_http_requests_total{instance="1", status="500"}', values: _x20 1x39 2x20}
      - {series: 'convwatch_http_requests_total{instance="2", status="503"}', values: 0+1x80}
      - {series: 'convwatch_http_requests_total{instance="2", status="404"}', values: 0+1x80}
    alert_rule_test:
      - {alertname: ConvwatchServerErrors, eval_time: 19m}
      - alertname: ConvwatchServerErrors
        eval_time: 21m
        exp_alerts: &failed
          - exp_labels: {severity: warning, instance: "1"}
            exp_annotations: {summary: Requests failed on 1 in the last 15 minutes; its log has the cause.}
      - {alertname: ConvwatchServerErrors, eval_time: 50m}
      - {alertname: ConvwatchServerErrors, eval_time: 62m, exp_alerts: *failed}

  - name: a busy server and a lost database are told apart
    interval: 1m
    input_series:
      - {series: 'convwatch_http_requests_total{instance="busy", status="503"}', values: 0+10x30}
      - {series: 'convwatch_http_requests_total{instance="busy", status="200"}', values: 0+30x30}
      - {series: 'convwatch_database_up{instance="busy"}', values: 1x30}
      - {series: 'convwatch_http_requests_total{instance="lost", status="503"}', values: 0+10x30}
      - {series: 'convwatch_database_up{instance="lost"}', values: 0x30}
      - {series: 'convwatch_http_requests_total{instance="well", status="503"}', values: 0+1x30}
      - {series: 'convwatch_http_requests_total{instance="well", status="200"}', values: 0+99x30}
    alert_rule_test:
      - alertname: ConvwatchServerBusy
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: busy}
            exp_annotations: {summary: busy turns away 25% of its requests.}
      - alertname: ConvwatchDatabaseDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, instance: lost}
            exp_annotations: {summary: lost cannot reach its database.}

  - name: down only when the last replica is
    interval: 1m
    input_series:
      - {series: 'convwatch_build_info{instance="1"}', values: 1x2 stale}
      - {series: 'convwatch_build_info{instance="2"}', values: 1x10 stale}
    alert_rule_test:
      - {alertname: ConvwatchDown, eval_time: 10m}
      - alertname: ConvwatchDown
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No convwatch server answers Prometheus.}

  - name: webhooks that stay undelivered
    interval: 1m
    input_series:
      - {series: 'convwatch_webhook_pending{instance="1"}', values: 1x20 0x9 2x40}
    alert_rule_test:
      - {alertname: ConvwatchWebhooksStuck, eval_time: 40m}
      - alertname: ConvwatchWebhooksStuck
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Webhook messages have been waiting for 30 minutes.}
