# prometheus.yml for ../compose.yaml, where the server has a name of its own.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: yolo
    static_configs:
      - targets: ["server:9464"]
