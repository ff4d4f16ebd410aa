# The server's targets, included by the root's Makefile. Once it has been built, `make test` and `make lint` cover it.
.PHONY: server check-long-server

SERVING_PYTHON = $(BUILD)/serving-venv/bin/python
SERVING_MODELS ?= $(BUILD)/serving-models
PROMETHEUS ?= $(BUILD)/prometheus/usr/bin/prometheus

server: ## Build `plateau serve` too, which needs gRPC, protobuf and Boost
	@tools/install-packages $$(cat server/packages.txt)
	@$(MAKE) --no-print-directory all CMAKE_FLAGS="$(CMAKE_FLAGS) -DPLATEAU_BUILD_SERVER=ON"
	@cmake --build $(BUILD) --target plateau_server

# Unpacked, since installing the package would start a service on every interface.
$(BUILD)/prometheus/usr/bin/prometheus:
	@mkdir -p $(BUILD)/prometheus
	cd $(BUILD)/prometheus && apt-get download -qq prometheus && dpkg-deb --extract prometheus_*.deb . && rm prometheus_*.deb

check-long-server: server $(PROMETHEUS) ## Try the server with TensorFlow Serving's client, Prometheus and wrk
	@tools/install-packages curl openssl wrk
	@tools/make-venv $(BUILD)/serving-venv tests/server/long/requirements.txt
	@test -f $(SERVING_MODELS)/dlrm/cases.json || \
	  $(SERVING_PYTHON) corpus/recipes/bench_models.py $(SERVING_MODELS) tabular_mlp lstm_text multi_task_ranker dlrm
	$(SERVING_PYTHON) tests/server/long/clients.py $(BUILD) corpus
	$(SERVING_PYTHON) tests/server/long/short_bodies.py $(BUILD) corpus
	$(SERVING_PYTHON) tests/server/long/channels.py $(BUILD) $(SERVING_MODELS)
	$(SERVING_PYTHON) tests/server/long/alerts.py $(BUILD) $(SERVING_MODELS) $(PROMETHEUS)
	$(SERVING_PYTHON) tests/server/long/load.py $(BUILD) $(SERVING_MODELS)
