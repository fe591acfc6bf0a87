apiVersion: 1
providers:
  - name: yolo
    folder: YOLO
    type: file
    allowUiUpdates: false
    options:
      path: /var/lib/grafana/dashboards
