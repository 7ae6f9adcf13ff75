# Alert rules for Crema. docs/monitoring.md describes the metrics.
groups:
  - name: crema
    rules:
      - alert: CremaDown
        expr: up{job="crema"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: 'Prometheus cannot scrape the CE'
          description: 'See `systemctl status crema`, and the error on the page of targets.'

      - alert: CremaFailing
        expr: crema_health == 2
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: 'The check {{ $labels.check }} is failing, so jobs cannot be taken'
          description: '`crema admin health` gives the cause.'

      - alert: CremaBatchSystemDown
        expr: crema_batch_up == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: 'The batch system does not answer'
          description: 'Jobs are accepted, and wait. `crema admin health` gives the error.'

      - alert: CremaSubmitsFailing
        expr: |
          sum without (cause) (increase(crema_batch_operation_failures_total{operation="submit"}[15m]))
            > 0.25 * increase(crema_batch_operation_duration_seconds_count{operation="submit"}[15m])
          and sum without (cause) (increase(crema_batch_operation_failures_total{operation="submit"}[15m])) >= 3
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'Over a quarter of the submits to the batch system fail'
          description: 'Look for "submit failed" in the log.'

      - alert: CremaBatchSystemSlow
        expr: histogram_quantile(0.9, rate(crema_batch_operation_duration_seconds_bucket[15m])) > 10
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'The operation {{ $labels.operation }} often takes over 10 s'
          description: 'Commands are killed after lrms.commandTimeoutSeconds.'

      - alert: CremaJobsNotSubmitted
        expr: |
          sum without (queue, state) (crema_jobs{state="PENDING"}) > 0
          unless sum without (operation) (increase(crema_batch_operation_duration_seconds_count{operation="submit"}[15m]))
            > sum without (operation, cause) (increase(crema_batch_operation_failures_total{operation="submit"}[15m]))
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'Jobs are PENDING, and none reaches the batch system'
          description: '`crema list --state PENDING` gives their reasons.'

      - alert: CremaJobsFailing
        expr: |
          sum without (state) (increase(crema_jobs_ended_total{state=~"ABORTED|DONE-FAILED"}[30m]))
            > 0.5 * sum without (state) (increase(crema_jobs_ended_total[30m]))
          and sum without (state) (increase(crema_jobs_ended_total[30m])) >= 10
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'Over half of the jobs in queue {{ $labels.queue }} fail'
          description: 'An exit code other than 0 is no failure here. `crema admin job ID` tells the story of one.'

      - alert: CremaAcceleratorsDown
        expr: sum without (state) (crema_accelerators{state="down"}) > 0.25 * sum without (state) (crema_accelerators)
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: 'Over a quarter of the {{ $labels.model }} devices are on nodes that are down'
          description: 'The batch system says why those nodes take no jobs.'

      - alert: CremaDiskLow
        expr: crema_disk_free_bytes < ignoring (folder) group_left 5 * crema_disk_reserve_bytes
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.folder }} has {{ $value | humanize1024 }}B free'
          description: 'Jobs are refused below sandbox.reserveMiB. Lower retention.jobDays, or add space.'

      - alert: CremaDiskFilling
        expr: predict_linear(crema_disk_free_bytes[6h], 24 * 3600) < 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.folder }} will be full within a day'
          description: 'Lower retention.jobDays, or add space.'

      - alert: CremaOutboxOld
        expr: crema_outbox_age_seconds > 2 * 86400
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'Usage has waited for APEL for {{ $value | humanizeDuration }}'
          description: '`crema admin outbox` gives the cause.'

      - alert: CremaPublishingFailing
        expr: crema_outbox_last_run_successful == 0
        for: 3h
        labels: { severity: warning }
        annotations:
          summary: 'Usage cannot be published'
          description: 'Nothing is lost. `crema admin outbox` gives the error.'

      - alert: CremaHostCertificateExpiring
        expr: crema_host_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'The host certificate expires within two weeks'
          description: 'Replace its files; the server needs no restart.'

      - alert: CremaCrlExpiring
        expr: 0 < crema_crl_expiry_timestamp_seconds - time() < 12 * 3600
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'The CRL of {{ $labels.ca }} runs out within 12 hours'
          description: 'Run fetch-crl, and see that it runs every six hours.'

      - alert: CremaCrlExpired
        expr: crema_crl_expiry_timestamp_seconds <= time()
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: 'The CRL of {{ $labels.ca }} has run out, so its users are refused'
          description: 'Run fetch-crl.'

      - alert: CremaCaExpiring
        expr: crema_ca_expiry_timestamp_seconds - time() < 14 * 86400
        for: 1h
        labels: { severity: info }
        annotations:
          summary: 'The CA {{ $labels.ca }} expires within two weeks'
          description: 'Update the trusted CAs.'

      - alert: CremaReloadRefused
        expr: crema_config_last_reload_successful == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'The configuration file is wrong, and a restart may fail'
          description: 'The old one is in force. `crema admin health` gives the mistake.'

      - alert: CremaRestartNeeded
        expr: crema_config_keys_needing_restart > 0
        for: 1h
        labels: { severity: info }
        annotations:
          summary: 'Changed keys are not in force until a restart'
          description: '`crema admin health` names them.'

      - alert: CremaDrained
        expr: crema_submission_enabled == 0
        for: 1d
        labels: { severity: info }
        annotations:
          summary: 'The CE has been drained for a day'
          description: '`crema admin undrain` ends that.'

      - alert: CremaOverloaded
        expr: rate(crema_event_loop_busy_seconds_total[5m]) > 0.9
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'The server has no time to spare'
          description: 'Lower limits.perUser.requests, or add a second CE.'
