# For `promtool test rules`: each alert of conf/prometheus/crema-alerts.yml fires when it should, and not before.
rule_files: [../../conf/prometheus/crema-alerts.yml]
evaluation_interval: 5m
tests:
  - name: CremaDown
    interval: 5m
    input_series:
      - { series: 'up{job="crema"}', values: 1x2 0x5 }
      - { series: 'up{job="node"}', values: 0x8 }
    promql_expr_test:
      - {
          eval_time: 10m,
          expr: &CremaDown 'count(ALERTS{alertname="CremaDown",alertstate="firing"})',
          exp_samples: [],
        }
      - { eval_time: 25m, expr: *CremaDown, exp_samples: [{ value: 1 }] }
  - name: CremaFailing
    interval: 5m
    input_series:
      - { series: 'crema_health{check="disk"}', values: 1x3 2x5 }
    promql_expr_test:
      - {
          eval_time: 15m,
          expr: &CremaFailing 'count(ALERTS{alertname="CremaFailing",alertstate="firing"})',
          exp_samples: [],
        }
      - { eval_time: 30m, expr: *CremaFailing, exp_samples: [{ value: 1 }] }
  - name: CremaBatchSystemDown
    interval: 5m
    input_series:
      - { series: 'crema_batch_up', values: 1 0 1 1 0x5 }
    promql_expr_test:
      - {
          eval_time: 15m,
          expr: &CremaBatchSystemDown 'count(ALERTS{alertname="CremaBatchSystemDown",alertstate="firing"})',
          exp_samples: [],
        }
      - { eval_time: 30m, expr: *CremaBatchSystemDown, exp_samples: [{ value: 1 }] }
  - name: CremaSubmitsFailing
    interval: 5m
    input_series:
      - { series: 'crema_batch_operation_duration_seconds_count{operation="submit"}', values: 0+100x20 }
      - {
          series: 'crema_batch_operation_failures_total{operation="submit",cause="error"}',
          values: 0+5x8 70+30x11,
        }
      - { series: 'crema_batch_operation_failures_total{operation="submit",cause="refused"}', values: 0+1x20 }
    promql_expr_test:
      - {
          eval_time: 40m,
          expr: &CremaSubmitsFailing 'count(ALERTS{alertname="CremaSubmitsFailing",alertstate="firing"})',
          exp_samples: [],
        }
      - { eval_time: 80m, expr: *CremaSubmitsFailing, exp_samples: [{ value: 1 }] }
  - name: CremaBatchSystemSlow
    interval: 5m
    input_series:
      - {
          series: 'crema_batch_operation_duration_seconds_bucket{operation="poll",le="10"}',
          values: 0+10x8 80x11,
        }
      - { series: 'crema_batch_operation_duration_seconds_bucket{operation="poll",le="30"}', values: 0+10x20 }
      - {
          series: 'crema_batch_operation_duration_seconds_bucket{operation="poll",le="+Inf"}',
          values: 0+10x20,
        }
    promql_expr_test:
      - {
          eval_time: 40m,
          expr: &CremaBatchSystemSlow 'count(ALERTS{alertname="CremaBatchSystemSlow",alertstate="firing"})',
          exp_samples: [],
        }
      - { eval_time: 80m, expr: *CremaBatchSystemSlow, exp_samples: [{ value: 1 }] }
  - name: CremaJobsNotSubmitted
    interval: 5m
    input_series:
      - { series: 'crema_jobs{queue="gpu",state="PENDING"}', values: 5x20 }
      - { series: 'crema_batch_operation_duration_seconds_count{operation="submit"}', values: 0+10x20 }
      - {
          series: 'crema_batch_operation_failures_total{operation="submit",cause="error"}',
          values: 0x8 10+10x11,
        }
    promql_expr_test:
      - {
          eval_time: 40m,
          expr: &CremaJobsNotSubmitted 'count(ALERTS{alertname="CremaJobsNotSubmitted",alertstate="firing"})',
          exp_samples: [],
        }
      - { eval_time: 90m, expr: *CremaJobsNotSubmitted, exp_samples: [{ value: 1 }] }
  - name: CremaJobsFailing
    interval: 5m
    input_series:
      - { series: 'crema_jobs_ended_total{queue="gpu",state="DONE-OK"}', values: 0+10x30 }
      - { series: 'crema_jobs_ended_total{queue="gpu",state="ABORTED"}', values: 0+1x8 38+30x21 }
    promql_expr_test:
      - {
          eval_time: 40m,
          expr: &CremaJobsFailing 'count(ALERTS{alertname="CremaJobsFailing",alertstate="firing"})',
          exp_samples: [],
        }
      - { eval_time: 100m, expr: *CremaJobsFailing, exp_samples: [{ value: 1 }] }
  - name: CremaAcceleratorsDown
    interval: 5m
    input_series:
      - { series: 'crema_accelerators{model="A100",state="down"}', values: 1x8 4x12 }
      - { series: 'crema_accelerators{model="A100",state="used"}', values: 7x8 4x12 }
    promql_expr_test:
      - {
          eval_time: 40m,
          expr: &CremaAcceleratorsDown 'count(ALERTS{alertname="CremaAcceleratorsDown",alertstate="firing"})',
          exp_samples: [],
        }
      - { eval_time: 80m, expr: *CremaAcceleratorsDown, exp_samples: [{ value: 1 }] }
  - name: CremaDiskLow
    interval: 5m
    input_series:
      - { series: 'crema_disk_free_bytes{folder="stateDir"}', values: 5000x4 900x8 }
      - { series: 'crema_disk_reserve_bytes', values: 200x13 }
    promql_expr_test:
      - {
          eval_time: 20m,
          expr: &CremaDiskLow 'count(ALERTS{alertname="CremaDiskLow",alertstate="firing"})',
          exp_samples: [],
        }
      - { eval_time: 45m, expr: *CremaDiskLow, exp_samples: [{ value: 1 }] }
  - name: CremaDiskFilling
    interval: 5m
    input_series:
      - { series: 'crema_disk_free_bytes{folder="stateDir"}', values: 10000x20 9800-200x40 }
    promql_expr_test:
      - {
          eval_time: 100m,
          expr: &CremaDiskFilling 'count(ALERTS{alertname="CremaDiskFilling",alertstate="firing"})',
          exp_samples: [],
        }
      - { eval_time: 4h, expr: *CremaDiskFilling, exp_samples: [{ value: 1 }] }
  - name: CremaOutboxOld
    interval: 5m
    input_series:
      - { series: 'crema_outbox_age_seconds', values: 3600x5 200000x8 }
    promql_expr_test:
      - {
          eval_time: 25m,
          expr: &CremaOutboxOld 'count(ALERTS{alertname="CremaOutboxOld",alertstate="firing"})',
          exp_samples: [],
        }
      - { eval_time: 50m, expr: *CremaOutboxOld, exp_samples: [{ value: 1 }] }
  - name: CremaPublishingFailing
    interval: 5m
    input_series:
      - { series: 'crema_outbox_last_run_successful', values: 0x50 }
    promql_expr_test:
      - {
          eval_time: 2h,
          expr: &CremaPublishingFailing 'count(ALERTS{alertname="CremaPublishingFailing",alertstate="firing"})',
          exp_samples: [],
        }
      - { eval_time: 190m, expr: *CremaPublishingFailing, exp_samples: [{ value: 1 }] }
  - name: CremaHostCertificateExpiring
    interval: 5m
    input_series:
      - { series: 'crema_host_certificate_expiry_timestamp_seconds', values: 1213200x30 }
    promql_expr_test:
      - {
          eval_time: 55m,
          expr: &CremaHostCertificateExpiring 'count(ALERTS{alertname="CremaHostCertificateExpiring",alertstate="firing"})',
          exp_samples: [],
        }
      - { eval_time: 90m, expr: *CremaHostCertificateExpiring, exp_samples: [{ value: 1 }] }
  - name: CremaCrlExpiring
    interval: 5m
    input_series:
      - { series: 'crema_crl_expiry_timestamp_seconds{ca="late"}', values: 46800x30 }
      - { series: 'crema_crl_expiry_timestamp_seconds{ca="gone"}', values: 0x30 }
    promql_expr_test:
      - {
          eval_time: 55m,
          expr: &CremaCrlExpiring 'count(ALERTS{alertname="CremaCrlExpiring",alertstate="firing"})',
          exp_samples: [],
        }
      - { eval_time: 90m, expr: *CremaCrlExpiring, exp_samples: [{ value: 1 }] }
  - name: CremaCrlExpired
    interval: 5m
    input_series:
      - { series: 'crema_crl_expiry_timestamp_seconds{ca="late"}', values: 3600x30 }
    promql_expr_test:
      - {
          eval_time: 55m,
          expr: &CremaCrlExpired 'count(ALERTS{alertname="CremaCrlExpired",alertstate="firing"})',
          exp_samples: [],
        }
      - { eval_time: 70m, expr: *CremaCrlExpired, exp_samples: [{ value: 1 }] }
  - name: CremaCaExpiring
    interval: 5m
    input_series:
      - { series: 'crema_ca_expiry_timestamp_seconds{ca="old"}', values: 1213200x40 }
    promql_expr_test:
      - {
          eval_time: 55m,
          expr: &CremaCaExpiring 'count(ALERTS{alertname="CremaCaExpiring",alertstate="firing"})',
          exp_samples: [],
        }
      - { eval_time: 140m, expr: *CremaCaExpiring, exp_samples: [{ value: 1 }] }
  - name: CremaReloadRefused
    interval: 5m
    input_series:
      - { series: 'crema_config_last_reload_successful', values: 1x2 0x5 }
    promql_expr_test:
      - {
          eval_time: 10m,
          expr: &CremaReloadRefused 'count(ALERTS{alertname="CremaReloadRefused",alertstate="firing"})',
          exp_samples: [],
        }
      - { eval_time: 25m, expr: *CremaReloadRefused, exp_samples: [{ value: 1 }] }
  - name: CremaRestartNeeded
    interval: 5m
    input_series:
      - { series: 'crema_config_keys_needing_restart', values: 0x14 1x20 }
    promql_expr_test:
      - {
          eval_time: 70m,
          expr: &CremaRestartNeeded 'count(ALERTS{alertname="CremaRestartNeeded",alertstate="firing"})',
          exp_samples: [],
        }
      - { eval_time: 150m, expr: *CremaRestartNeeded, exp_samples: [{ value: 1 }] }
  - name: CremaDrained
    interval: 5m
    input_series:
      - { series: 'crema_submission_enabled', values: 0x300 }
    promql_expr_test:
      - {
          eval_time: 23h,
          expr: &CremaDrained 'count(ALERTS{alertname="CremaDrained",alertstate="firing"})',
          exp_samples: [],
        }
      - { eval_time: 1450m, expr: *CremaDrained, exp_samples: [{ value: 1 }] }
  - name: CremaOverloaded
    interval: 5m
    input_series:
      - { series: 'crema_event_loop_busy_seconds_total', values: 0+30x8 535+295x11 }
    promql_expr_test:
      - {
          eval_time: 40m,
          expr: &CremaOverloaded 'count(ALERTS{alertname="CremaOverloaded",alertstate="firing"})',
          exp_samples: [],
        }
      - { eval_time: 80m, expr: *CremaOverloaded, exp_samples: [{ value: 1 }] }
