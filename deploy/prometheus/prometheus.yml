# Scrapes one yolo-server on this machine. docs/monitoring.md tells how to add more.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: yolo
    static_configs:
      - targets: ["127.0.0.1:9464"]
