{{/* All of these take the values. */}}

{{/* The read-only volumes by name. Each is mounted at /etc/yolo/NAME. */}}
{{- define "yolo.volumes" -}}
{{- $volumes := dict -}}
{{- range $name, $secret := dict "tls" .tls.secret "client-ca" .tls.clientCASecret "probe" .tls.probeSecret "tokens" .tokens.secret "boards" .cards.boardSecret -}}
  {{- if $secret }}{{ $_ := set $volumes $name (dict "secret" (dict "secretName" $secret)) }}{{ end -}}
{{- end -}}
{{- range $name, $source := dict "models" .models.volume "xclbins" .cards.xclbinVolume -}}
  {{- if $source }}{{ $_ := set $volumes $name $source }}{{ end -}}
{{- end -}}
{{- toYaml $volumes -}}
{{- end -}}

{{- define "yolo.args" -}}
- --models={{ if .models.volume }}/etc/yolo/models{{ else }}/usr/share/yolo/models{{ end }}
- --listen=0.0.0.0:50051
- --metrics-listen=0.0.0.0:9464
- --public-metrics
- --max-connection-age={{ int .server.maxConnectionAgeSeconds }}
- --shutdown-delay={{ int .server.shutdownDelaySeconds }}
- --drain-timeout={{ int .server.drainTimeoutSeconds }}
{{- if .insecure }}
- --insecure
{{- end }}
{{- if .tls.secret }}
- --tls-cert=/etc/yolo/tls/tls.crt
- --tls-key=/etc/yolo/tls/tls.key
{{- end }}
{{- if .tls.clientCASecret }}
- --tls-client-ca=/etc/yolo/client-ca/ca.crt
{{- end }}
{{- if .tokens.secret }}
- --token-file=/etc/yolo/tokens/tokens
{{- end }}
{{- /* A pod sees its node's cards in sysfs, even when it was given none. */}}
- --cards={{ if or .cards.resource .cards.boards }}{{ .cards.use }}{{ else }}off{{ end }}
{{- if .cards.resource }}
- --xclbin=/etc/yolo/xclbins
{{- end }}
{{- range .cards.boards }}
- {{ printf "--remote-card=%s" . | quote }}
{{- end }}
{{- if .cards.boards }}
- --card-tls-cert=/etc/yolo/boards/tls.crt
- --card-tls-key=/etc/yolo/boards/tls.key
- --card-tls-ca=/etc/yolo/boards/ca.crt
{{- end }}
{{- range .server.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end -}}

{{/* Asks the health service, which needs no token. The kubelet's own gRPC probe has no TLS. */}}
{{- define "yolo.readiness" -}}
{{- if .tls.secret -}}
exec:
  command:
    - yolo-client
    - health
    - --server=127.0.0.1:50051
    - --tls-skip-verify
    {{- if .tls.probeSecret }}
    - --tls-cert=/etc/yolo/probe/tls.crt
    - --tls-key=/etc/yolo/probe/tls.key
    {{- end }}
{{- else -}}
grpc: {port: 50051}
{{- end -}}
{{- end -}}

{{- define "yolo.resources" -}}
{{- $resources := deepCopy (.resources | default dict) -}}
{{- if .cards.resource -}}
  {{- $resources = merge $resources (dict "limits" (dict .cards.resource (int .cards.count))) -}}
{{- end -}}
{{- toYaml $resources -}}
{{- end -}}
