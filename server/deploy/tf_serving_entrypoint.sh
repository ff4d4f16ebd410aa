#!/usr/bin/env bash
# The image's entry point, with the variables of TensorFlow Serving's. Further arguments are flags, and override these.
exec tensorflow_model_server --port=8500 --rest_api_port=8501 --model_name="${MODEL_NAME:-model}" \
  --model_base_path="${MODEL_BASE_PATH:-/models}/${MODEL_NAME:-model}" "$@"
