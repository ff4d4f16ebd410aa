<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.plateau</groupId>
    <artifactId>plateau-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>plateau-tensorflow2</artifactId>
  <description>Replaces org.tensorflow:tensorflow-core-platform 1.x</description>

  <properties>
    <module.name>dev.plateau.tensorflow2</module.name>
    <maven.compiler.release>11</maven.compiler.release>
    <!-- The code that JavaCPP generates does not pass -Xcheck:jni. -->
    <test.jvm.options>-Xmx128m -Dorg.bytedeco.javacpp.cachedir=${project.build.directory}/javacpp</test.jvm.options>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.plateau</groupId>
      <artifactId>plateau-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.tensorflow</groupId>
      <artifactId>tensorflow-core-api</artifactId>
      <version>1.1.0</version>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>${plateau.build}/java/glue-resources</directory>
      </resource>
    </resources>
  </build>
</project>
