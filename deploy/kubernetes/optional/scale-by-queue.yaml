# Replaces the pool's autoscaler with one that follows the queue. It needs an adapter that serves
# the coordinators' inquest_jobs_outstanding as an external metric.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: worker
  namespace: inquest
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: External
      external:
        metric: {name: inquest_jobs_outstanding}
        # One job for each of a worker's slots.
        target: {type: AverageValue, averageValue: "4"}
