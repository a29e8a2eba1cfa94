<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>org.thalweg</groupId>
  <artifactId>thalweg-parent</artifactId>
  <version>${revision}</version>
  <packaging>pom</packaging>

  <name>Thalweg parent</name>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0.txt</url>
    </license>
  </licenses>

  <modules>
    <module>backend</module>
    <module>bench</module>
    <module>e2e</module>
  </modules>

  <properties>
    <thalweg.version>0.1.0</thalweg.version>
    <!-- As with Flink's connectors, an artifact's version names the Flink line that it serves. -->
    <revision>${thalweg.version}-flink-${flink.line}</revision>

    <flink.line>2.3</flink.line>
    <flink.version>2.3.0</flink.version>
    <!-- Sources that a line shares with its neighbours. A line that lacks one names its own folder. -->
    <flink.since>since-2.0</flink.since>
    <flink.until>${flink.line}</flink.until>
    <flink.libraries.version>${flink.version}</flink.libraries.version>
    <flink.extras.version>${flink.version}</flink.extras.version>
    <log4j.version>2.24.3</log4j.version>

    <!-- Holds <os>-<arch>/libthalweg_jni.* for each platform that goes into the jar. -->
    <native.dir>${maven.multiModuleProjectDirectory}/target/native</native.dir>

    <test.tags>!soak</test.tags>
    <test.heap>2g</test.heap>
    <!-- Flink and Kryo reflect on these packages; Flink's own config.yaml opens them too. -->
    <flink.jvm.options>
      --add-opens=java.base/java.lang=ALL-UNNAMED
      --add-opens=java.base/java.lang.reflect=ALL-UNNAMED
      --add-opens=java.base/java.io=ALL-UNNAMED
      --add-opens=java.base/java.net=ALL-UNNAMED
      --add-opens=java.base/java.nio=ALL-UNNAMED
      --add-opens=java.base/java.text=ALL-UNNAMED
      --add-opens=java.base/java.time=ALL-UNNAMED
      --add-opens=java.base/java.util=ALL-UNNAMED
      --add-opens=java.base/java.util.concurrent=ALL-UNNAMED
      --add-opens=java.base/java.util.concurrent.atomic=ALL-UNNAMED
      --add-opens=java.base/java.util.concurrent.locks=ALL-UNNAMED
      --add-opens=java.base/sun.nio.ch=ALL-UNNAMED
    </flink.jvm.options>

    <maven.compiler.release>17</maven.compiler.release>
    <maven.compiler.testRelease>17</maven.compiler.testRelease>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <project.build.outputTimestamp>2027-01-01T00:00:00Z</project.build.outputTimestamp>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>5.11.4</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.apache.logging.log4j</groupId>
        <artifactId>log4j-bom</artifactId>
        <version>${log4j.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>3.27.3</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <directory>${project.basedir}/target/flink-${flink.line}</directory>

    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.4.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.13.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.4.2</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.1.3</version>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.8.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.2</version>
          <configuration>
            <groups>${test.tags}</groups>
            <argLine>-Xmx${test.heap} ${flink.jvm.options}</argLine>
            <!-- Lets -Dtest=... pass through the modules that -am adds. -->
            <failIfNoSpecifiedTests>false</failIfNoSpecifiedTests>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>

    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>build-helper-maven-plugin</artifactId>
        <version>3.6.0</version>
        <executions>
          <execution>
            <id>sources-of-the-flink-line</id>
            <goals>
              <goal>add-source</goal>
            </goals>
            <configuration>
              <sources>
                <source>src/main/flink-${flink.line}</source>
                <source>src/main/flink-${flink.since}</source>
                <source>src/main/flink-${flink.until}</source>
              </sources>
            </configuration>
          </execution>
          <execution>
            <id>tests-of-the-flink-line</id>
            <goals>
              <goal>add-test-source</goal>
            </goals>
            <configuration>
              <sources>
                <source>src/test/flink-${flink.line}</source>
                <source>src/test/flink-${flink.since}</source>
              </sources>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <!-- Installs each pom with its version resolved and without its parent. -->
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>flatten-maven-plugin</artifactId>
        <version>1.6.0</version>
        <configuration>
          <outputDirectory>${project.build.directory}</outputDirectory>
        </configuration>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>flatten</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>2.46.1</version>
        <configuration>
          <java>
            <includes>
              <include>src/**/*.java</include>
            </includes>
            <googleJavaFormat>
              <version>1.28.0</version>
              <style>AOSP</style>
            </googleJavaFormat>
          </java>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>flink-1.20</id>
      <activation>
        <property>
          <name>flink.line</name>
          <value>1.20</value>
        </property>
      </activation>
      <properties>
        <flink.version>1.20.5</flink.version>
        <flink.since>${flink.line}</flink.since>
        <flink.until>until-2.0</flink.until>
        <!-- For tests only: the newest releases that resolve, of modules that 1.20.5 does not. -->
        <flink.libraries.version>1.20.3</flink.libraries.version>
        <flink.extras.version>1.20.0</flink.extras.version>
      </properties>
    </profile>

    <profile>
      <id>flink-2.0</id>
      <activation>
        <property>
          <name>flink.line</name>
          <value>2.0</value>
        </property>
      </activation>
      <properties>
        <flink.version>2.0.2</flink.version>
        <flink.until>until-2.0</flink.until>
        <flink.libraries.version>2.0.0</flink.libraries.version>
        <flink.extras.version>2.0.0</flink.extras.version>
      </properties>
    </profile>

    <profile>
      <!-- So that a bare `mvn install` gives a whole jar. The Makefile builds the library itself. -->
      <id>build-library</id>
      <activation>
        <property>
          <name>!native.dir</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <version>3.5.0</version>
            <inherited>false</inherited>
            <executions>
              <execution>
                <phase>test</phase>
                <goals>
                  <goal>exec</goal>
                </goals>
                <configuration>
                  <executable>scripts/build-library</executable>
                  <arguments>
                    <argument>${native.dir}</argument>
                  </arguments>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <profile>
      <id>soak</id>
      <properties>
        <test.tags>soak</test.tags>
      </properties>
    </profile>

    <profile>
      <id>lint</id>
      <build>
        <!-- Classes from an ordinary build would count as up to date, and go unchecked. -->
        <directory>${project.basedir}/target/lint-${flink.line}</directory>
        <plugins>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <executions>
              <execution>
                <phase>validate</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <failOnWarning>true</failOnWarning>
              <annotationProcessorPaths combine.children="append">
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.42.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.12.10</version>
                </path>
              </annotationProcessorPaths>
              <compilerArgs>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>-Xplugin:ErrorProne -XepExcludedPaths:.*/target/.* -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=org.thalweg</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>-Xplugin:ErrorProne -XepExcludedPaths:.*/target/.* -Xep:NullAway:OFF</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
