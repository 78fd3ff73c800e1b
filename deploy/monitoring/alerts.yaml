# Alert rules for Prometheus, which must scrape /metrics under the job name "fractile".
groups:
  - name: fractile
    rules:
      - alert: FractileDown
        expr: up{job="fractile"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: FractileEngineFailing
        expr: min_over_time(fractile_engine_up[5m]) == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.engine }} keeps failing on {{ $labels.instance }}."

      - alert: FractileErrors
        expr: |
          sum by (instance) (rate(fractile_http_requests_total{code="500"}[5m]))
            / sum by (instance) (rate(fractile_http_requests_total{route!~"/(healthz|readyz|metrics)"}[5m]))
            > 0.01
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "Over 1% of requests fail on {{ $labels.instance }}."

      - alert: FractileOverloaded
        expr: |
          sum by (instance) (rate(fractile_http_requests_total{code="503", route!="/readyz"}[5m]))
            / sum by (instance) (rate(fractile_http_requests_total{route!~"/(healthz|readyz|metrics)"}[5m]))
            > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is too busy for over 5% of its requests."

      - alert: FractileHistoryLost
        expr: increase(fractile_history_lost_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is losing run records. Its disk may be full."
