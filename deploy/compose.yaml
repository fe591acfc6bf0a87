# A server with Prometheus and Grafana, for one machine. docs/scale-out.md describes it.
#
#   GRAFANA_PASSWORD=... docker compose -f deploy/compose.yaml up --build
name: yolo

x-confined: &confined
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  server:
    <<: *confined
    build: {context: .., dockerfile: deploy/Dockerfile}
    # Plaintext, since the port is published only on loopback. A container sees the host's cards in
    # sysfs, but has none of them.
    command:
      - --models=/etc/yolo/models
      - --listen=0.0.0.0:50051
      - --metrics-listen=0.0.0.0:9464
      - --insecure
      - --cards=off
      - --shutdown-delay=0
    volumes:
      - type: bind
        source: ${YOLO_MODELS:-../models/digits}
        target: /etc/yolo/models
        read_only: true
        bind: {create_host_path: false}
    ports:
      - 127.0.0.1:50051:50051
    healthcheck:
      test: [CMD, yolo-client, health, --server=127.0.0.1:50051]
      interval: 10s
      timeout: 6s
      start_period: 2m
    # The server ends itself 5 seconds after its drain of 20.
    stop_grace_period: 30s

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    command: [--config.file=/etc/prometheus/compose.yml, --storage.tsdb.path=/prometheus]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    ports:
      - 127.0.0.1:9090:9090

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for Grafana's admin}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/var/lib/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports:
      - 127.0.0.1:3000:3000
    depends_on: [prometheus]

volumes:
  prometheus:
  grafana:
