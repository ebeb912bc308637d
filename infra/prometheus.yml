# Prometheus, as the compose file runs it. Delete the job of a service that you do not run, or it counts as down.
global: { scrape_interval: 15s, evaluation_interval: 15s }
rule_files: [alerts.yml]
scrape_configs:
  - { job_name: hacp-ledger, static_configs: [{ targets: ['ledger:9470'] }] }
  - { job_name: hacp-approvals, static_configs: [{ targets: ['approvals:9471'] }] }
  - { job_name: hacp-gateway, static_configs: [{ targets: ['gateway:9472'] }] }
