apiVersion: v1
kind: ConfigMap
metadata:
  name: ${environment}-dashboard
  labels:
    grafana_dashboard: "1"
data:
  shop.json: |
    {"title": "${title}", "tags": ["${databaseHost}"], "panels": []}
