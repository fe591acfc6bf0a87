{{- if .Values.autoscaling.enabled -}}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "yolo.metadata" (dict "top" .) | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "yolo.name" . }}}
  {{- with .Values.autoscaling }}
  minReplicas: {{ int .minReplicas }}
  maxReplicas: {{ int .maxReplicas }}
  metrics:
    - type: Pods
      pods:
        metric:
          name: yolo_queue_work_seconds
          # A bulk job keeps its half of the queue full on purpose.
          selector: {matchLabels: {priority: live}}
        target: {type: AverageValue, averageValue: {{ int .queueDelayMilliseconds }}m}
  behavior:
    {{- toYaml .behavior | nindent 4 }}
  {{- end }}
{{- end }}
