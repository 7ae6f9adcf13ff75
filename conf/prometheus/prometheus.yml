# What to add to Prometheus' configuration. The CE's metrics.allow must hold the address of Prometheus.
rule_files:
  - crema-alerts.yml

scrape_configs:
  - job_name: crema # the rule CremaDown looks for this name
    scheme: https
    tls_config:
      ca_file: /etc/grid-security/certificates/CA.pem # the CA of the host certificate; leave out for a public one
    static_configs:
      - targets: ['ce.example.org:8443']
