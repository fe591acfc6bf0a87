# One address, balanced by connection.
apiVersion: v1
kind: Service
metadata:
  {{- include "yolo.metadata" (dict "top" .) | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "yolo.selector" . | nindent 4 }}
  ports:
    - name: grpc
      port: {{ int .Values.service.port }}
      targetPort: grpc
      {{- if not .Values.tls.secret }}
      appProtocol: kubernetes.io/h2c
      {{- end }}
---
# An address for each ready pod, for clients that balance by request. The metrics are only here, so
# that no load balancer publishes them.
apiVersion: v1
kind: Service
metadata:
  {{- $labels := dict "app.kubernetes.io/component" "headless" }}
  {{- include "yolo.metadata" (dict "top" . "suffix" "-headless" "labels" $labels) | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "yolo.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: metrics, port: 9464, targetPort: metrics}
