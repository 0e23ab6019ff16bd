# One pool. For another, copy this file with a new name and component, and add --roles or --labels.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
  namespace: inquest
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: inquest, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: inquest, app.kubernetes.io/component: worker}
    spec:
      serviceAccountName: worker
      # Long enough to finish the jobs in hand.
      terminationGracePeriodSeconds: 300
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: inquest:0.1.0
          args: [worker, --config=/etc/inquest/settings/inquest.toml]
          ports:
            - {name: peers, containerPort: 7701}
            - {name: https, containerPort: 7780}
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 60
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/inquest/settings}
            - {name: credentials, mountPath: /etc/inquest/credentials}
      volumes:
        - name: settings
          configMap: {name: settings}
        - name: credentials
          secret: {secretName: worker, defaultMode: 0440}
---
# Built-in experts are bound by CPU. Model-driven ones wait instead: see optional/.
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
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: worker
  namespace: inquest
spec:
  maxUnavailable: 50%
  selector:
    matchLabels: {app.kubernetes.io/name: inquest, app.kubernetes.io/component: worker}
