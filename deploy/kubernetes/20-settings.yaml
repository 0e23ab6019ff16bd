apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: inquest
data:
  inquest.toml: |
    [coordinator]
    listen = "0.0.0.0:7700"
    http = "0.0.0.0:7780"
    all-coordinators = [
      "https://coordinator-0.coordinator.inquest.svc:7700",
      "https://coordinator-1.coordinator.inquest.svc:7700",
    ]
    retention = "90d"
    credentials = "/etc/inquest/credentials"
    log-format = "json"

    [worker]
    coordinator = [
      "https://coordinator-0.coordinator.inquest.svc:7700",
      "https://coordinator-1.coordinator.inquest.svc:7700",
    ]
    peer-listen = "0.0.0.0:7701"
    http = "0.0.0.0:7780"
    slots = 4
    # With kubectl in the image, this reads the cluster under the worker's service account.
    # live = true
    credentials = "/etc/inquest/credentials"
    log-format = "json"
