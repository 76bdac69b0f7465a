global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: paperbook
    static_configs:
      # `serve`, and every worker. Each counts only what it did itself.
      - targets: ["127.0.0.1:8000", "127.0.0.1:9101"]
