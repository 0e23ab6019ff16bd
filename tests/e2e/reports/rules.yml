groups:
  - name: shop
    interval: 1s
    rules:
      - alert: SlowResponses
        expr: >
          rate(http_request_duration_seconds_sum{service="web"}[5m])
          / rate(http_request_duration_seconds_count{service="web"}[5m]) > 0.3
        annotations:
          summary: "{{ $labels.service }} is slow"
