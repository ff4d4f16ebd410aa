<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.plateau</groupId>
    <artifactId>plateau-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>plateau-djl</artifactId>
  <description>An engine for the Deep Java Library, on Plateau</description>

  <properties>
    <module.name>dev.plateau.djl</module.name>
    <!-- The oldest that the engine serves. check-long-djl also runs the same classes on the newest API. -->
    <djl.version>0.32.0</djl.version>
    <djl.api.version>${djl.version}</djl.api.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.plateau</groupId>
      <artifactId>plateau-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>ai.djl</groupId>
      <artifactId>api</artifactId>
      <version>${djl.api.version}</version>
    </dependency>
    <dependency>
      <groupId>ai.djl</groupId>
      <artifactId>model-zoo</artifactId>
      <version>${djl.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>2.0.16</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <profiles>
    <!-- Adds DJL's PyTorch engine, which is large, for PyTorchTest and TabNetRace. -->
    <profile>
      <id>pytorch</id>
      <dependencies>
        <dependency>
          <groupId>ai.djl.pytorch</groupId>
          <artifactId>pytorch-engine</artifactId>
          <version>${djl.version}</version>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>ai.djl.pytorch</groupId>
          <artifactId>pytorch-jni</artifactId>
          <version>2.5.1-${djl.version}</version>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>ai.djl.pytorch</groupId>
          <artifactId>pytorch-native-cpu</artifactId>
          <version>2.5.1</version>
          <classifier>linux-x86_64</classifier>
          <scope>test</scope>
        </dependency>
      </dependencies>
    </profile>
    <!-- Adds DJL's TensorFlow engine and native libraries that suit it, for TensorFlowCases. -->
    <profile>
      <id>tensorflow</id>
      <properties>
        <djl.api.version>0.36.0</djl.api.version>
      </properties>
      <dependencies>
        <dependency>
          <groupId>ai.djl.tensorflow</groupId>
          <artifactId>tensorflow-engine</artifactId>
          <version>${djl.api.version}</version>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.tensorflow</groupId>
          <artifactId>tensorflow-core-native</artifactId>
          <version>1.1.0</version>
          <classifier>linux-x86_64</classifier>
          <scope>test</scope>
          <exclusions>
            <exclusion>
              <groupId>*</groupId>
              <artifactId>*</artifactId>
            </exclusion>
          </exclusions>
        </dependency>
      </dependencies>
    </profile>
  </profiles>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- Without these, loading DJL calls a cloud metadata address. -->
          <environmentVariables>
            <DJL_OFFLINE>true</DJL_OFFLINE>
            <OPT_OUT_TRACKING>true</OPT_OUT_TRACKING>
            <DJL_CACHE_DIR>${project.build.directory}/djl-cache</DJL_CACHE_DIR>
          </environmentVariables>
          <systemPropertyVariables>
            <org.slf4j.simpleLogger.defaultLogLevel>warn</org.slf4j.simpleLogger.defaultLogLevel>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
