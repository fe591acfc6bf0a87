# Alerts for yolo-server. Each has an entry in docs/monitoring.md. Needs Prometheus 2.42 or later.
#
# Rules aggregate with `without`, so an alert keeps its target's labels, such as namespace and pod.
groups:
  - name: yolo-service
    rules:
      - alert: YoloServiceDown
        expr: absent(yolo_ready == 1)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No yolo-server is ready.
          description: Every server is down, unready or unknown to Prometheus.
          runbook: docs/monitoring.md#yoloservicedown

      # In a job of another name, a target is known for a yolo-server by what it has served.
      - alert: YoloServerDown
        expr: |
          up{job="yolo"} == 0
          or (up == 0 and on (job, instance) last_over_time(yolo_build_info[1d]))
        for: 3m
        labels:
          severity: warning
        annotations:
          summary: A yolo-server cannot be scraped.
          description: "{{ $labels.instance }} does not answer on its metrics port."
          runbook: docs/monitoring.md#yoloserverdown

      - alert: YoloServerUnready
        expr: yolo_ready == 0
        for: 3m
        labels:
          severity: warning
        annotations:
          summary: A yolo-server runs but cannot serve.
          description: "{{ $labels.instance }} has no model, or requires cards and has none that works."
          runbook: docs/monitoring.md#yoloserverunready

      - alert: YoloServerRestarting
        expr: changes(yolo_start_timestamp_seconds[30m]) >= 3
        labels:
          severity: warning
        annotations:
          summary: A yolo-server keeps restarting.
          description: "{{ $labels.instance }} has restarted {{ $value }} times in 30 minutes."
          runbook: docs/monitoring.md#yoloserverrestarting

      # The three rules on requests wait longer than their window, so one burst fires none of them.
      - alert: YoloRequestsFailing
        expr: |
          sum without (model, priority, code) (
            rate(yolo_requests_total{code=~"INTERNAL|UNAVAILABLE|DEADLINE_EXCEEDED"}[2m]))
          / sum without (model, priority, code) (rate(yolo_requests_total[2m]))
          > 0.01
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A yolo-server fails requests.
          description: "{{ $labels.instance }} fails {{ $value | humanizePercentage }} of its requests."
          runbook: docs/monitoring.md#yolorequestsfailing

      # Bulk jobs fill their half of the queue by design, so refusing them and their waits are normal.
      - alert: YoloSheddingLoad
        expr: |
          sum without (model, priority, code) (
            rate(yolo_requests_total{priority="live", code="RESOURCE_EXHAUSTED"}[2m]))
          / sum without (model, priority, code) (rate(yolo_requests_total{priority="live"}[2m]))
          > 0.05
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A yolo-server is overloaded.
          description: "{{ $labels.instance }} refuses {{ $value | humanizePercentage }} of its live requests."
          runbook: docs/monitoring.md#yolosheddingload

      # A 99th percentile of fewer than 100 requests would be the slowest one.
      - alert: YoloSlowRequests
        expr: |
          histogram_quantile(0.99, rate(yolo_request_duration_seconds_bucket{priority="live"}[5m])) > 1
          and increase(yolo_request_duration_seconds_count[5m]) >= 100
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Live requests are slow.
          description: "The p99 of {{ $labels.model }} on {{ $labels.instance }} is {{ $value | humanizeDuration }}."
          runbook: docs/monitoring.md#yoloslowrequests

      - alert: YoloModelFailedToLoad
        expr: yolo_model_errors > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A model file cannot be loaded.
          description: "{{ $labels.instance }} serves an older version or none, and would not start again."
          runbook: docs/monitoring.md#yolomodelfailedtoload

      - alert: YoloCertificateExpiring
        expr: yolo_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A server's certificate expires within 14 days.
          description: "The certificate of {{ $labels.instance }} has {{ $value | humanizeDuration }} left."
          runbook: docs/monitoring.md#yolocertificateexpiring

      - alert: YoloCertificateExpiring
        expr: yolo_certificate_expiry_timestamp_seconds - time() < 2 * 86400
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: A server's certificate expires within 2 days.
          description: "The certificate of {{ $labels.instance }} has {{ $value | humanizeDuration }} left."
          runbook: docs/monitoring.md#yolocertificateexpiring

  - name: yolo-cards
    rules:
      # A card that was missed at boot has no series, so this asks whether any card works, and not
      # whether all have failed. Under --cards require the CPU is on standby.
      - alert: YoloCpuFallback
        expr: |
          yolo_cards_expected == 1
          and on (job, instance) yolo_device_state{device="cpu", state="serving"} == 1
          unless on (job, instance) yolo_device_state{device!="cpu", state=~"serving|throttled"} == 1
        for: 2m
        keep_firing_for: 2m
        labels:
          severity: critical
        annotations:
          summary: A yolo-server runs on its CPU alone.
          description: "{{ $labels.instance }} should have cards, and none works."
          runbook: docs/monitoring.md#yolocpufallback

      - alert: YoloCpuOverflow
        expr: |
          sum without (device, simulated) (rate(yolo_device_images_total{device="cpu"}[5m]))
          / sum without (device, simulated) (rate(yolo_device_images_total[5m]))
          > 0.25
          and on (job, instance) yolo_device_state{device!="cpu", state=~"serving|throttled"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The CPU does much of the work beside working cards.
          description: "{{ $labels.instance }} runs {{ $value | humanizePercentage }} of its images on the CPU."
          runbook: docs/monitoring.md#yolocpuoverflow

      # A card leaves quarantine for every probe, but each one that fails is counted.
      - alert: YoloCardQuarantined
        expr: |
          max without (state) (yolo_device_state{state="quarantined"}) == 1
          or increase(yolo_device_quarantines_total[3m]) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A card stays in quarantine, or keeps failing.
          description: 'Card {{ $labels.device }}{{ if eq $labels.simulated "true" }} (simulated){{ end }} of {{ $labels.instance }} has not recovered.'
          runbook: docs/monitoring.md#yolocardquarantined

      # The second part finds a card that did not come back when its server restarted.
      - alert: YoloCardMissing
        expr: |
          max without (state) (yolo_device_state{state="absent"}) == 1
          or (
            max without (state) (max_over_time(yolo_device_state{state="serving"}[6h])) == 1
            unless on (job, instance, device) yolo_device_info
            and on (job, instance) yolo_cards_expected == 1
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A card cannot be found.
          description: 'Card {{ $labels.device }}{{ if eq $labels.simulated "true" }} (simulated){{ end }} of {{ $labels.instance }} is absent.'
          runbook: docs/monitoring.md#yolocardmissing

      # increase() misses a mismatch that comes before the first scrape: of a new series, or of a
      # restarted server whose count is back where it was.
      - alert: YoloAuditMismatch
        expr: |
          increase(yolo_device_audits_total{result="mismatch"}[1h]) > 0
          or (max_over_time(yolo_device_audits_total{result="mismatch"}[1h]) > 0
              unless last_over_time(yolo_device_audits_total[1h] offset 1h))
          or (yolo_device_audits_total{result="mismatch"} > 0
              and on (job, instance) time() - yolo_start_timestamp_seconds < 3600)
        labels:
          severity: critical
        annotations:
          summary: A card has given a wrong answer.
          description: 'Card {{ $labels.device }}{{ if eq $labels.simulated "true" }} (simulated){{ end }} of {{ $labels.instance }} disagreed with the CPU within the last hour.'
          runbook: docs/monitoring.md#yoloauditmismatch

      # Throttling cools a card, so one that lacks air goes in and out of that state.
      - alert: YoloCardOverheating
        expr: max without (state) (max_over_time(yolo_device_state{state="throttled"}[3m])) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A card is throttled by heat.
          description: 'Card {{ $labels.device }}{{ if eq $labels.simulated "true" }} (simulated){{ end }} of {{ $labels.instance }} passes 85 C, and works half of the time or less.'
          runbook: docs/monitoring.md#yolocardoverheating

      - alert: YoloCardOverheating
        expr: yolo_device_temperature_celsius > 95
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: Throttling does not cool a card.
          description: 'Card {{ $labels.device }}{{ if eq $labels.simulated "true" }} (simulated){{ end }} of {{ $labels.instance }} is at {{ $value | humanize }} C.'
          runbook: docs/monitoring.md#yolocardoverheating
