apiVersion: 1
providers:
  - { name: hacp, type: file, options: { path: /var/lib/grafana/dashboards } }
