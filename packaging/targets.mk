# What users download, included by the root's Makefile. docs/install.md describes it.
.PHONY: portable configure-arm64 dist dist-x86_64 dist-aarch64 dist-jars check-long-dist

ARCHITECTURE := $(shell uname -m)
ARM64 = $(BUILD)-arm64
DIST = $(abspath $(BUILD))/dist
PACKAGING_PYTHON = $(BUILD)/packaging-venv/bin/python
CONDA_INSTALL = $(PACKAGING_PYTHON) packaging/conda_install.py
SHIPPED = plateau plateau_compat plateau_cli plateau_jni_resources plateau_wheel_contents

# glibc 2.17, as conda-forge packs it from CentOS 7.
GLIBC_PACKAGE_x86_64 = sysroot_linux-64 ==2.17 h0157908_18
GLIBC_PACKAGE_aarch64 = sysroot_linux-aarch64 ==2.17 h68829e0_18
GLIBC = $(abspath $(BUILD))/glibc
# What to link against on this machine. To use its own glibc, and fetch none: make java GLIBC_ROOT=
GLIBC_ROOT ?= $(GLIBC)/$(ARCHITECTURE)

$(BUILD)/packaging-venv/installed: packaging/requirements.txt
	@tools/install-packages python3-venv
	@python3 -m venv $(@D)
	@$(PACKAGING_PYTHON) -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

$(GLIBC)/%: | $(BUILD)/packaging-venv/installed
	@$(CONDA_INSTALL) noarch $@.new "$(GLIBC_PACKAGE_$*)"
	@mv $@.new/$*-conda-linux-gnu/sysroot $@ && rm -rf $@.new

portable: $(GLIBC_ROOT) ## From now on, link all that users get against glibc 2.17
	@$(MAKE) --no-print-directory configure CMAKE_FLAGS="$(CMAKE_FLAGS) -DPLATEAU_GLIBC_ROOT=$(GLIBC_ROOT)"

configure-arm64: $(GLIBC)/aarch64
	@tools/install-packages g++-aarch64-linux-gnu qemu-user $$(cat tools/packages.txt server/packages.txt)
	@tools/unpack-arm64-packages $(ARM64)/root libc6-dev $$(grep -hP '(?<!dpkg)-dev$$' tools/packages.txt server/packages.txt)
	@cmake -G Ninja -B $(ARM64) --log-level=WARNING --no-warn-unused-cli --toolchain cmake/arm64.cmake \
	  -DARM64_ROOT=$(abspath $(ARM64))/root -DPLATEAU_GLIBC_ROOT=$< -DPLATEAU_BUILD_SERVER=ON >/dev/null

dist: dist-x86_64 dist-aarch64 dist-jars ## Build the jars, tarballs and wheels for x86-64 and arm64, into build/dist
	@ls $(DIST)

dist-x86_64: FOLDER = $(BUILD)
dist-x86_64: java-tools python-venv portable server
dist-aarch64: FOLDER = $(ARM64)
dist-aarch64: java-tools python-venv configure-arm64
dist-x86_64 dist-aarch64: dist-%:
	@test $(ARCHITECTURE) = x86_64 || { echo "make dist needs an x86-64 machine." >&2; exit 1; }
	@cmake -B $(FOLDER) --log-level=WARNING $(PYTHON_FLAGS) >/dev/null
	@cmake --build $(FOLDER) --target $(SHIPPED)
	@cpack --config $(FOLDER)/CPackConfig.cmake -G TGZ >/dev/null
	@mkdir -p $(DIST) && cp $(FOLDER)/packages/plateau-*-linux-$*.tar.gz $(DIST)
	@PLATEAU_WHEEL_FROM=$(abspath $(FOLDER)) PLATEAU_WHEEL_PLATFORM=manylinux_2_17_$* \
	  $(PYTHON_PIP) wheel --no-deps --no-build-isolation --wheel-dir $(DIST) .

dist-jars: JAVA_BUILD = $(abspath $(BUILD))/both-architectures
dist-jars: dist-x86_64 dist-aarch64
	@rm -rf $(JAVA_BUILD) && mkdir -p $(JAVA_BUILD)/java
	@cp -r $(BUILD)/java/*resources $(JAVA_BUILD)/java && cp -r $(ARM64)/java/*resources $(JAVA_BUILD)/java
	@$(MAVEN) --quiet $(JAVA_LIBRARIES) -Dmaven.test.skip package
	@cp $(JAVA_BUILD)/java/maven/plateau-*/plateau-*.jar $(DIST)

check-long-dist: dist ## Score from each of those under glibc 2.17 alone, and on arm64 under qemu (as root)
	@tools/install-packages curl unzip
	@$(PACKAGING_PYTHON) -m pip install --quiet --disable-pip-version-check auditwheel==6.8.2
	@test -d $(BUILD)/old-host || $(CONDA_INSTALL) linux-64 $(BUILD)/old-host "python 3.10.*" "openjdk 11.*"
	@tools/unpack-arm64-packages $(ARM64)/host default-jre-headless python3
	packaging/check-dist $(BUILD) $(ARM64)
