{{- if .Values.dashboards.enabled -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "yolo.metadata" (dict "top" . "suffix" "-dashboards" "labels" .Values.dashboards.labels) | nindent 2 }}
data:
  {{- /* The sidecar puts every chart's dashboards in one folder. */}}
  {{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
  yolo-{{ base $path }}: {{ $.Files.Get $path | quote }}
  {{- end }}
{{- end }}
