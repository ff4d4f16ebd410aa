# Rules as a user of TensorFlow Serving would have them. alerts.py expects each to be silent at first, and then to fire.
groups:
  - name: serving
    rules:
      - alert: RequestsFail
        expr: >
          sum by (model_name) (rate(:tensorflow:serving:request_count{status!="OK"}[5s]))
          / sum by (model_name) (rate(:tensorflow:serving:request_count[5s])) > 0.1
      - alert: RequestsAreSlow
        expr: >
          histogram_quantile(0.5, sum by (model_name, le)
          (rate(:tensorflow:serving:request_latency_bucket{API="predict", entrypoint="REST"}[5s]))) > 50000
      - alert: RunsAreSlow
        expr: >
          sum by (model_name) (rate(:tensorflow:serving:runtime_latency_sum{API="Predict"}[5s]))
          / sum by (model_name) (rate(:tensorflow:serving:runtime_latency_count{API="Predict"}[5s])) > 50000
