{{/* Refuses values that fit the schema, but would give pods that are exposed or never ready. */}}
{{- define "yolo.check" -}}
{{- if not .image.repository -}}
  {{- fail "Set image.repository. No image is published: build deploy/Dockerfile and push it to your registry." -}}
{{- end -}}

{{- if not (or .insecure (and .tls.secret (or .tokens.secret .tls.clientCASecret))) -}}
  {{- fail "Set tls.secret, with tokens.secret or tls.clientCASecret. On a network that you trust, set insecure=true." -}}
{{- end -}}
{{- if and .tls.clientCASecret (not .tls.secret) -}}
  {{- fail "tls.clientCASecret needs tls.secret, the server's own certificate." -}}
{{- end -}}
{{- if ne (empty .tls.clientCASecret) (empty .tls.probeSecret) -}}
  {{- fail "Set tls.clientCASecret and tls.probeSecret together: under mutual TLS, the readiness probe needs a client certificate too." -}}
{{- end -}}

{{- if ne (empty .cards.resource) (empty .cards.xclbinVolume) -}}
  {{- fail "Set cards.resource and cards.xclbinVolume together: a card is of no use without its xclbin." -}}
{{- end -}}
{{- if and (eq .cards.use "require") (not (or .cards.resource .cards.boards)) -}}
  {{- fail "cards.use=require needs cards.resource or cards.boards. Without a card, no pod would become ready." -}}
{{- end -}}
{{- if and .cards.boards (not .cards.boardSecret) -}}
  {{- fail "cards.boards needs cards.boardSecret, since boards insist on mutual TLS." -}}
{{- end -}}
{{- if and .cards.boards (or .autoscaling.enabled (gt (int .replicas) 1)) -}}
  {{- fail "cards.boards needs replicas=1 and no autoscaling, since a board serves one server. Install a release for each group of boards." -}}
{{- end -}}

{{- if and .autoscaling.enabled (gt (int .autoscaling.minReplicas) (int .autoscaling.maxReplicas)) -}}
  {{- fail "autoscaling.minReplicas is above autoscaling.maxReplicas." -}}
{{- end -}}
{{- end -}}
