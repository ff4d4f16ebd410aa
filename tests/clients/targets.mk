# The slow checks of Plateau as others get it, included by the root's Makefile.
.PHONY: check-long-clients check-long-gunicorn check-long-package check-long-arm64

CLIENTS = $(abspath $(BUILD))/clients
# TensorFlow's C library. As for `make bench`, it is the one in the Python package unless this names another.
TF_LIBRARY ?=

check-long-clients: export PKG_CONFIG_PATH = $(CLIENTS)/root/lib/plateau/pkgconfig
check-long-clients: all ## Score from Go, replay the corpus from Rust, and run beside TensorFlow in one process
	@command -v cargo >/dev/null || tools/install-packages cargo-web
	@command -v go >/dev/null || tools/install-packages golang-go
	@tools/install-packages libssl-dev python3-venv
	@cmake --install $(BUILD) --prefix $(CLIENTS)/root >/dev/null
	pkg-config --exists tensorflow # Or the crate would fetch TensorFlow.
	LD_LIBRARY_PATH=$(CLIENTS)/root/lib/plateau go run examples/go/cgo/main.go | grep -x 'click 0.762'
	cargo build --quiet --manifest-path examples/rust/Cargo.toml --target-dir $(CLIENTS)/rust
	LD_LIBRARY_PATH=$(CLIENTS)/root/lib/plateau $(CLIENTS)/rust/debug/ranker | grep -x 'click 0.762'
	LD_LIBRARY_PATH=$(CLIENTS)/root/lib/plateau $(CLIENTS)/rust/debug/graph | grep -x 'score 0.731'
	LD_LIBRARY_PATH=$(CLIENTS)/root/lib/plateau tests/clients/judge.py $(CLIENTS)/rust/debug/replay $(CORPORA) --lacks bool bytes
ifeq ($(TF_LIBRARY),)
	@python3 -m venv $(CLIENTS)/venv
	@$(CLIENTS)/venv/bin/pip install --quiet --disable-pip-version-check --no-deps $$(sed -n 's/^tensorflow==/tensorflow-cpu==/p' tools/bench/requirements.txt)
	tests/clients/same_declarations $(CLIENTS)/venv/lib/python3*/site-packages/tensorflow/include
endif
	tests/clients/beside_tensorflow $(BUILD) $(or $(TF_LIBRARY),$(CLIENTS)/venv/lib/python3*/site-packages/tensorflow/libtensorflow_cc.so.2)

check-long-gunicorn: wheel ## Check examples/python, and serve it a million requests under gunicorn
	@tools/install-packages procps wrk
	@python3 -m venv $(CLIENTS)/service
	@$(CLIENTS)/service/bin/pip install --quiet --disable-pip-version-check --requirement examples/python/requirements.txt
	@$(CLIENTS)/service/bin/pip install --quiet --disable-pip-version-check --force-reinstall $(BUILD)/wheel/*.whl
	$(CLIENTS)/service/bin/python tests/clients/python_example.py 1000000

check-long-package: packages ## Run the demo from the moved tarball, and from the .deb in a fresh Debian (as root)
	tests/clients/packages $(BUILD)

check-long-arm64: configure-arm64 ## Cross-build the core for arm64, and test its ops under qemu
	@cmake --build $(ARM64) --target simd_test ops_test oracle_test
	ctest --test-dir $(ARM64) --output-on-failure --parallel 2 --tests-regex '^(simd|ops|oracle)$$'
