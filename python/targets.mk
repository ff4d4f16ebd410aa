# The Python package's targets, included by the root's Makefile. Once it has been built, `make lint` covers its C++.
.PHONY: python-venv wheel python-installed test-python check-long-python

PYTHON_VENV = $(abspath $(BUILD))/python-venv
PYTHON_PIP = $(PYTHON_VENV)/bin/python -m pip --quiet --disable-pip-version-check
PYTHON_FLAGS = -DPLATEAU_BUILD_PYTHON=ON -DPLATEAU_PYTHON=$(PYTHON_VENV)/bin/python

python-venv:
	@tools/install-packages python3-dev python3-venv
	@test -x $(PYTHON_VENV)/bin/pip || python3 -m venv $(PYTHON_VENV)
	@$(PYTHON_PIP) install -r python/tests/requirements.txt

wheel: python-venv ## Build the Python package for this machine, into build/wheel
	@$(MAKE) --no-print-directory configure CMAKE_FLAGS="$(CMAKE_FLAGS) $(PYTHON_FLAGS)"
	@cmake --build $(BUILD) --target plateau_wheel_contents
	@rm -rf $(BUILD)/wheel
	@PLATEAU_WHEEL_FROM=$(abspath $(BUILD)) $(PYTHON_PIP) wheel --no-deps --no-build-isolation --wheel-dir $(BUILD)/wheel .
	@ls $(BUILD)/wheel/*.whl

python-installed: wheel
	@$(PYTHON_PIP) install --force-reinstall --no-deps $(BUILD)/wheel/*.whl

test-docs: python-installed

test-python: python-installed ## Install the Python package and test it
	$(PYTHON_VENV)/bin/pytest -q -p no:cacheprovider python/tests

check-long-python: wheel ## Replay the corpus through the wheel and an install from git, and run beside TensorFlow
	@tools/install-packages git
	python/check-long $(BUILD)/wheel/*.whl $(CORPORA)
