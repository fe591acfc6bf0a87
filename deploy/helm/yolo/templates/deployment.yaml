{{- include "yolo.check" .Values -}}
{{- $volumes := include "yolo.volumes" .Values | fromYaml -}}
{{- $image := .Values.image -}}
{{- $server := .Values.server -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "yolo.metadata" (dict "top" .) | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ int .Values.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "yolo.selector" . | nindent 6 }}
  # DNS caches must learn of a new pod before the next old one goes.
  minReadySeconds: 30
  progressDeadlineSeconds: {{ add $server.startTimeoutSeconds $server.shutdownDelaySeconds $server.drainTimeoutSeconds 300 }}
  strategy:
    type: RollingUpdate
    {{- if or .Values.cards.resource .Values.cards.boards }}
    # An extra pod would wait for ever for the card that its predecessor holds.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
    {{- else }}
    rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}
    {{- end }}
  template:
    metadata:
      labels:
        {{- merge (include "yolo.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The server ends itself 5 seconds after its delay and its drain.
      terminationGracePeriodSeconds: {{ add $server.shutdownDelaySeconds $server.drainTimeoutSeconds 10 }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- with $image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      containers:
        - name: server
          {{- if $image.digest }}
          image: "{{ $image.repository }}@{{ $image.digest }}"
          {{- else }}
          image: "{{ $image.repository }}:{{ $image.tag | default .Chart.AppVersion }}"
          {{- end }}
          imagePullPolicy: {{ $image.pullPolicy }}
          args:
            {{- include "yolo.args" .Values | nindent 12 }}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9464}
          # The port opens once the models are loaded. A scrape passes through the scheduler, and
          # succeeds whatever the cards do: a restart would not mend one.
          startupProbe:
            httpGet: {path: /metrics, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: {{ div (add1 $server.startTimeoutSeconds) 2 }}
          livenessProbe:
            httpGet: {path: /metrics, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 3
          readinessProbe:
            {{- include "yolo.readiness" .Values | nindent 12 }}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 2
          resources:
            {{- include "yolo.resources" .Values | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- range $name, $_ := $volumes }}
            - {name: {{ $name }}, mountPath: /etc/yolo/{{ $name }}, readOnly: true}
            {{- end }}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}
        {{- range $name, $source := $volumes }}
        - name: {{ $name }}
          {{- toYaml $source | nindent 10 }}
        {{- end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "yolo.selector" . | nindent 14 }}
        {{- end }}
      {{- range $key, $value := pick .Values "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
