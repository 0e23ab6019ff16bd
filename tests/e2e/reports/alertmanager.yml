route:
  receiver: inquest
  group_by: [alertname]
  group_wait: 0s
  group_interval: 1s
  repeat_interval: 1s
receivers:
  - name: inquest
    webhook_configs:
      - url: http://COORDINATOR/alerts
        http_config:
          authorization:
            credentials_file: token
