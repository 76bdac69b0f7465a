global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: paperbook
    static_configs:
      # List `serve` and every worker: each process's counters cover only its own work.
      - targets: ["127.0.0.1:8000", "127.0.0.1:9101"]
