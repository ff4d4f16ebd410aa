# The JVM's targets, included by the root's Makefile. Maven builds the jars around the library that CMake makes.
.PHONY: java java-tools java-native java-classpath test-java lint-java format-java check-long-java check-long-djl check-long-spark install-java

JAVA_BUILD = $(abspath $(BUILD))
MAVEN = mvn --batch-mode --no-transfer-progress --file java/pom.xml -Dplateau.build=$(JAVA_BUILD)
DJL_EXAMPLE = mvn --batch-mode --file examples/djl-tabular/pom.xml -Dexample.build=$(JAVA_BUILD)/djl-tabular
# The jars to build. To spare the download of Spark: make java JARS=plateau-tensorflow1
JARS ?= plateau-tensorflow1,plateau-tensorflow2,plateau-tensorflow2-0.5,plateau-tensorflow2-0.4,plateau-djl,plateau-spark
JAVA_LIBRARIES = --projects $(JARS) --also-make

java-tools:
	@command -v javac >/dev/null || tools/install-packages default-jdk-headless
	@command -v mvn >/dev/null || tools/install-packages maven
	@tools/install-packages patchelf

# After the tools, since CMake looks for the JDK's headers.
java-native: java-tools portable
	@cmake --build $(BUILD) --target plateau_jni_resources

java: java-native ## Build the jars, into build/java
	@$(MAVEN) --quiet $(JAVA_LIBRARIES) -Dmaven.test.skip package
	@cp $(BUILD)/java/maven/plateau-*/plateau-*.jar $(BUILD)/java/
	@ls $(BUILD)/java/*.jar

java-classpath: java
	@$(MAVEN) --quiet --projects plateau-djl --also-make compile dependency:build-classpath -DincludeScope=compile \
	  -DexcludeGroupIds=dev.plateau -Dmdep.outputFile=$(JAVA_BUILD)/java/djl-classpath

install-java: java ## Install the jars in the local Maven repository
	@$(MAVEN) --quiet $(JAVA_LIBRARIES) -Dmaven.test.skip install

test-java: java ## Test the jars, and run the same tests of behaviour on TensorFlow 1.15
	tests/compat/exports_test --jni $(JAVA_BUILD)/lib/libplateau_jni.so
	packaging/check-needs $(if $(GLIBC_ROOT),2.17,any) $(JAVA_BUILD)/java/*resources/dev/plateau/*/*.so
	$(MAVEN) package

lint-java: java-tools ## Check the format of the Java files
	$(MAVEN) --quiet spotless:check
	$(DJL_EXAMPLE) --quiet spotless:check

format-java: java-tools ## Rewrite the Java files in the project's format
	$(MAVEN) --quiet spotless:apply
	$(DJL_EXAMPLE) --quiet spotless:apply

check-long-java: all test-java ## Soak the jars, and race them against TensorFlow 1.15
	java/check-long $(JAVA_BUILD)

check-long-djl: install-java ## Compare the DJL engine with DJL's PyTorch engine, race it, and soak its example
	java/check-long-djl $(JAVA_BUILD)

check-long-spark: all java ## Score ten million rows from PySpark on two executor processes, and lose one
	@tools/install-packages python3-venv procps
	@python3 -m venv $(BUILD)/pyspark
	@$(BUILD)/pyspark/bin/pip install --quiet --disable-pip-version-check pyspark==3.5.6 numpy==1.26.4
	. $(BUILD)/pyspark/bin/activate && python java/plateau-spark/src/test/python/cluster_test.py $(BUILD) --verbose
	. $(BUILD)/pyspark/bin/activate && java/plateau-spark/src/test/shells_test $(BUILD)
