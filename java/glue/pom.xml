<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.plateau</groupId>
  <artifactId>glue-generator</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <description>The class path of GenerateGlue.java: TensorFlow Java without its native libraries</description>

  <dependencies>
    <dependency>
      <groupId>org.tensorflow</groupId>
      <artifactId>tensorflow-core-api</artifactId>
      <version>1.1.0</version>
    </dependency>
  </dependencies>
</project>
