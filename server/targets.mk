# The server's targets, included by the root's Makefile. Once it has been built, `make test` and `make lint` cover it.
.PHONY: server check-long-server

SERVING_PYTHON = $(BUILD)/serving-venv/bin/python
SERVING_MODELS ?= $(BUILD)/serving-models

server: ## Build `plateau serve` too, which needs gRPC, protobuf and Boost
	@tools/install-packages $$(cat server/packages.txt)
	@$(MAKE) --no-print-directory all CMAKE_FLAGS="$(CMAKE_FLAGS) -DPLATEAU_BUILD_SERVER=ON"
	@cmake --build $(BUILD) --target plateau_server

check-long-server: server ## Ask the server with TensorFlow Serving's client, and load it with wrk, on ../shared
	@tools/install-packages curl python3-venv wrk
	@test -x $(SERVING_PYTHON) || python3 -m venv $(BUILD)/serving-venv
	@$(SERVING_PYTHON) -m pip install --quiet --disable-pip-version-check -r tests/server/long/requirements.txt
	@test -f $(SERVING_MODELS)/multi_task_ranker/cases.json || \
	  $(SERVING_PYTHON) ../shared/corpus/recipes/bench_models.py $(SERVING_MODELS) tabular_mlp lstm_text multi_task_ranker
	$(SERVING_PYTHON) tests/server/long/clients.py $(BUILD) ../shared/corpus
	$(SERVING_PYTHON) tests/server/long/load.py $(BUILD) $(SERVING_MODELS)
