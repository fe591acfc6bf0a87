# docs/scale-out.md has examples. Set image.repository, and either TLS with tokens or client
# certificates, or insecure.

image:
  # Where you pushed the image of deploy/Dockerfile.
  repository: ""
  # By default the chart's appVersion. A digest, as in sha256:..., takes its place.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# Without effect under autoscaling.
replicas: 2

# These name Secrets. The server takes up changes to them without a restart.
tls:
  # With tls.crt and tls.key.
  secret: ""
  # With ca.crt. Clients then need a certificate that it signed.
  clientCASecret: ""
  # With tls.crt and tls.key: such a certificate, for the readiness probe.
  probeSecret: ""
tokens:
  # With the key `tokens`: a bearer token on each line.
  secret: ""
# Allows serving without TLS, or to anyone who can reach the pods.
insecure: false

models:
  # Any volume source that holds .yolo files, as in {persistentVolumeClaim: {claimName: models}}.
  # Without one, the image's built-in model is served.
  volume: {}

cards:
  # The name under which AMD's device plugin offers the cards: amd.com/SHELL-TIMESTAMP, as
  # `kubectl describe node` shows it.
  resource: ""
  # For each pod.
  count: 1
  # Any volume source that holds the xclbins for those cards.
  xclbinVolume: {}
  # Zynq boards, as HOST:PORT. A board serves one server, so these need `replicas: 1`.
  boards: []
  # With tls.crt, tls.key and ca.crt, for the boards' mutual TLS.
  boardSecret: ""
  # `prefer` falls back on the CPU. With `require`, a pod without a working card is unready.
  use: prefer

server:
  # Clients then connect anew, and so find new pods.
  maxConnectionAgeSeconds: 120
  # How long a pod that is told to stop goes on serving, while its address is withdrawn.
  shutdownDelaySeconds: 5
  # How long its accepted requests may take after that. The grace period follows from the two.
  drainTimeoutSeconds: 20
  # How long loading the models and testing the cards may take.
  startTimeoutSeconds: 300
  # More of yolo-server's flags, as in [--max-queue-bytes=256MiB].
  extraArgs: []

# The server starts a thread for each core of the limit. The memory is for the default queue of 1 GiB,
# the largest image being decoded, and the models.
resources:
  requests: {cpu: 2, memory: 3Gi}
  limits: {cpu: 2, memory: 3Gi}

service:
  type: ClusterIP
  port: 50051
  annotations: {}

disruptionBudget:
  enabled: true
  maxUnavailable: 1

# Needs a custom metrics API that serves yolo_queue_work_seconds, such as prometheus-adapter's.
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 8
  # The live work that may be queued in the average pod.
  queueDelayMilliseconds: 100
  # The queue empties once there are enough pods, so shrink slowly. A burst alone adds none.
  behavior:
    scaleUp:
      stabilizationWindowSeconds: 30
      policies: [{type: Pods, value: 2, periodSeconds: 60}]
    scaleDown:
      stabilizationWindowSeconds: 600
      policies: [{type: Pods, value: 1, periodSeconds: 300}]

# The first two need the Prometheus Operator; `labels` are those that your Prometheus selects by.
serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
# A ConfigMap for Grafana's dashboard sidecar.
dashboards:
  enabled: false
  labels: {grafana_dashboard: "1"}

# With securityContext, this meets the "restricted" Pod Security level. If only a group may open the
# cards' /dev/dri/renderD* files, add it as supplementalGroups.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# By default, pods are spread over nodes where they can be.
topologySpreadConstraints: []
