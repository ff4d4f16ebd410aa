<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.plateau</groupId>
    <artifactId>plateau-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>plateau-tensorflow2-0.4</artifactId>
  <description>Replaces org.tensorflow:tensorflow-core-platform 0.4</description>

  <properties>
    <module.name>dev.plateau.tensorflow2</module.name>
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
      <version>0.4.2</version>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>${plateau.build}/java/glue-resources</directory>
      </resource>
    </resources>
    <testSourceDirectory>../plateau-tensorflow2/src/test/java</testSourceDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <testIncludes>**/everyline/*.java</testIncludes>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
