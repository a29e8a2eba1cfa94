<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.thalweg</groupId>
    <artifactId>thalweg-parent</artifactId>
    <version>${revision}</version>
  </parent>

  <artifactId>thalweg-e2e</artifactId>
  <name>Thalweg end-to-end tests</name>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <thalweg.jar>${project.basedir}/../dist/thalweg-${project.version}.jar</thalweg.jar>
    <cache.dir>${project.basedir}/../.cache</cache.dir>
    <!-- Which distribution the jobs and the jar meet; any release of the line may be named. -->
    <distribution.version>${flink.version}</distribution.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-streaming-java</artifactId>
      <version>${flink.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-connector-files</artifactId>
      <version>${flink.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-table-api-java-bridge</artifactId>
      <version>${flink.libraries.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <version>2.18.2</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <version>4.2.2</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <finalName>jobs</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <!-- The tests submit this jar, so it is built before them. -->
            <id>default-jar</id>
            <phase>process-test-classes</phase>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <!-- Later versions also resolve the examples' parent pom, which 2.3.0 lacks. -->
        <version>2.8</version>
        <executions>
          <execution>
            <phase>process-test-classes</phase>
            <goals>
              <goal>copy</goal>
            </goals>
            <configuration>
              <outputDirectory>${project.build.directory}</outputDirectory>
              <artifactItems>
                <artifactItem>
                  <groupId>org.apache.flink</groupId>
                  <artifactId>flink-examples-streaming</artifactId>
                  <version>${flink.extras.version}</version>
                  <classifier>WordCount</classifier>
                  <destFileName>WordCount.jar</destFileName>
                </artifactItem>
                <artifactItem>
                  <groupId>org.apache.flink</groupId>
                  <artifactId>flink-examples-streaming</artifactId>
                  <version>${flink.extras.version}</version>
                  <classifier>TopSpeedWindowing</classifier>
                  <destFileName>TopSpeedWindowing.jar</destFileName>
                </artifactItem>
                <artifactItem>
                  <groupId>org.apache.flink</groupId>
                  <artifactId>flink-s3-fs-hadoop</artifactId>
                  <version>${flink.extras.version}</version>
                  <destFileName>flink-s3-fs-hadoop.jar</destFileName>
                </artifactItem>
              </artifactItems>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <systemPropertyVariables>
            <flink.line>${flink.line}</flink.line>
            <distribution.version>${distribution.version}</distribution.version>
            <thalweg.jar>${thalweg.jar}</thalweg.jar>
            <cache.dir>${cache.dir}</cache.dir>
            <build.dir>${project.build.directory}</build.dir>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
