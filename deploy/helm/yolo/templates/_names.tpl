{{/* Short enough for "-headless" to follow it in a DNS label. */}}
{{- define "yolo.name" -}}
{{- $name := ternary .Release.Name (printf "%s-yolo" .Release.Name) (contains "yolo" .Release.Name) -}}
{{- $name | trunc 54 | trimSuffix "-" -}}
{{- end -}}

{{- define "yolo.selector" -}}
app.kubernetes.io/name: yolo
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "yolo.labels" -}}
{{ include "yolo.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* An object's metadata. Takes the root as `top`, and optionally a `suffix` and more `labels`. */}}
{{- define "yolo.metadata" -}}
name: {{ include "yolo.name" .top }}{{ .suffix }}
namespace: {{ .top.Release.Namespace | quote }}
labels:
  {{- merge (include "yolo.labels" .top | fromYaml) (.labels | default dict) | toYaml | nindent 2 }}
{{- end -}}
