{{- if .Values.serviceMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "yolo.metadata" (dict "top" . "labels" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "yolo.selector" . | nindent 6 }}
      app.kubernetes.io/component: headless
  # The alerts and dashboards expect job="yolo".
  jobLabel: app.kubernetes.io/name
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval }}
{{- end }}
