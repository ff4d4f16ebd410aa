# The front door. CMake does the work; `make help` lists the targets.
BUILD ?= build
CMAKE_FLAGS ?=
# A Python that has TensorFlow 2.19 and tf_keras, for the targets that ask TensorFlow itself.
TF_PYTHON ?= python3
# An optional folder of more models with a cases.json each, which `conform`, `bench` and `check-long` take as well.
PLATEAU_EXTRA_CORPUS ?=
# The models for `make bench`, by name or by group: `standard` or `everyday`. All of them by default.
BENCH_MODELS ?=
# For each fuzzer.
FUZZ_SECONDS ?= 600

COMPAT_LIBRARY = $(BUILD)/lib/compat/libtensorflow.so.2
CORPORA = corpus $(PLATEAU_EXTRA_CORPUS)

.PHONY: all configure demo packages check test test-docs test-sanitized test-threads lint format conform drift fuzz bench bench-peers bench-tensorflow bench-python bench-text bench-forests bench-jax check-long check-long-text oracle-fresh ops-doc clean help
.NOTPARALLEL:

all: configure ## Build the libraries and the command line
	@cmake --build $(BUILD) --target plateau plateau_compat plateau_cli

configure:
	@tools/install-packages $$(cat tools/packages.txt)
	@cmake -G Ninja -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS) >/dev/null

demo: all ## Score a CSV with the example ranking model
	$(BUILD)/bin/plateau run examples/ranker/model --input examples/ranker/candidates.csv

packages: all ## Make a .deb and a tarball, in build/packages
	@tools/install-packages dpkg-dev file
	cpack --config $(BUILD)/CPackConfig.cmake

check: configure ## The quick gate: the linters, with clang-tidy on what has changed, the C++ tests and the corpus
	@tools/lint $(BUILD) --changed
	@$(MAKE) --no-print-directory test conform

test: configure ## Build and run the tests
	@cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --output-on-failure --parallel 2

test-docs: server java-classpath ## Run or compile each example of the manual
	@tools/install-packages curl openssl python3
	tools/check_docs.py $(BUILD)

test-sanitized: ## The same under AddressSanitizer and UndefinedBehaviorSanitizer
	@$(MAKE) test BUILD=$(BUILD)-asan CMAKE_FLAGS=-DPLATEAU_SANITIZE=address,undefined

test-threads: ## Run the tests that use threads under ThreadSanitizer
	@$(MAKE) configure BUILD=$(BUILD)-tsan CMAKE_FLAGS=-DPLATEAU_SANITIZE=thread
	@cmake --build $(BUILD)-tsan --target base_test memory_test session_test data_test
	ctest --test-dir $(BUILD)-tsan --output-on-failure --parallel 2 --tests-regex '^(base|memory|session|data)$$'

lint: configure ## Check the format, the layers, and what clang-tidy, ruff, mypy and shellcheck find
	@tools/lint $(BUILD)

format: ## Rewrite the C++ and Python files in the project's format
	@tools/lint $(BUILD) --format

conform: all ## Replay TensorFlow's answers to the models of the corpus, with the optimiser on and off
	tools/conform $(COMPAT_LIBRARY) $(CORPORA)
	PLATEAU_OPTIMIZE=0 tools/conform $(COMPAT_LIBRARY) $(CORPORA)

drift: all ## Measure memory under the call patterns of long-lived services
	tools/drift $(COMPAT_LIBRARY)

check-long: check-long-text check-long-server check-long-java check-long-djl check-long-spark check-long-python check-long-clients check-long-gunicorn check-long-package check-long-dist check-long-arm64 ## The slow checks: millions of requests, and every op at large sizes
	PLATEAU_LONG_TESTS=1 $(MAKE) test

check-long-text: all ## Compare real tokenisers, and the normalisers on every code point, with TensorFlow Text
	tools/bench/text $(BUILD) check

fuzz: ## Build the fuzzers with Clang, and run each (FUZZ_SECONDS, FUZZ_TARGETS)
	@tools/install-packages clang-16 libclang-rt-16-dev llvm-16
	@$(MAKE) configure BUILD=$(BUILD)-fuzz \
	  CMAKE_FLAGS="-DCMAKE_CXX_COMPILER=clang++-16 -DCMAKE_CXX_FLAGS=-w -DPLATEAU_SANITIZE=address,undefined,fuzzer-no-link"
	@cmake --build $(BUILD)-fuzz --target fuzzers
	tools/fuzz $(BUILD)-fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

bench: all wheel ## Fetch the peers, export the benchmark models, and time Plateau beside the peers (BENCH_MODELS)
	tools/bench/run $(BUILD) all $(BENCH_MODELS)
ifeq ($(BENCH_MODELS),)
	@$(MAKE) --no-print-directory bench-text bench-forests bench-jax
endif

bench-peers: all ## Only the part which times those models beside TensorFlow and the other runtimes (BENCH_MODELS)
	tools/bench/run $(BUILD) peers $(BENCH_MODELS)

bench-tensorflow: all ## The same beside TensorFlow alone (BENCH_MODELS)
	tools/bench/run $(BUILD) tensorflow $(BENCH_MODELS)

bench-python: wheel ## Only the part which times the Python package (BENCH_MODELS)
	tools/bench/run $(BUILD) python $(BENCH_MODELS)

bench-text: all ## Only the part which times tokenisers beside TensorFlow Text
	tools/bench/text $(BUILD) bench

bench-forests: all ## Only the part which times decision forests beside TensorFlow and YDF
	tools/bench/forests $(BUILD)

bench-jax: all ## Only the part which times models from JAX beside their twins and XLA
	tools/bench/jax $(BUILD)

oracle-fresh: configure ## Check the ops on a new seed against TensorFlow (TF_PYTHON)
	@cmake --build $(BUILD) --target oracle_test
	seed=$${SEED:-$$(date +%s)}; echo "seed $$seed"; $(TF_PYTHON) tools/oracle/record.py --seed $$seed --out $(BUILD)/oracle
	PLATEAU_ORACLE_DIR=$(BUILD)/oracle $(BUILD)/tests/oracle_test --gtest_brief=1

ops-doc: configure ## Write docs/ops.md from the registry
	@cmake --build $(BUILD) --target ops_test
	PLATEAU_WRITE_DOCS=1 $(BUILD)/tests/ops_test --gtest_brief=1 --gtest_filter='OpsDoc.*'

clean: ## Remove what was built
	rm -rf $(BUILD) $(BUILD)-asan $(BUILD)-tsan $(BUILD)-arm64 $(BUILD)-fuzz

help:
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 20

-include packaging/targets.mk
-include java/targets.mk
-include python/targets.mk
-include server/targets.mk
-include tests/clients/targets.mk
