package org.thalweg.e2e;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.util.FileUtils;

/** A private copy of Flink's distribution. It stays in the build folder, logs and all. */
final class Installation {
    final Path home;
    private Path configFile;

    private Installation(Path home) {
        this.home = home;
        this.configFile = home.resolve("conf/config.yaml");
    }

    static Installation stock(String name) throws IOException {
        Path home = Build.FOLDER.resolve("clusters").resolve(name);
        FileUtils.deleteDirectory(home.toFile());
        Files.createDirectories(home.resolve("tmp"));
        try (Stream<Path> entries = Files.walk(Build.DISTRIBUTION)) {
            for (Path original : entries.toList()) {
                Path copy = home.resolve(Build.DISTRIBUTION.relativize(original));
                if (Files.isDirectory(original)) {
                    Files.createDirectories(copy);
                } else if (original.toString().endsWith(".jar")) {
                    Files.createSymbolicLink(copy, original);
                } else {
                    Files.copy(original, copy, StandardCopyOption.COPY_ATTRIBUTES);
                }
            }
        }
        return new Installation(home);
    }

    /** Follows the README: one jar and one setting. */
    static Installation withThalweg(String name) throws IOException {
        return stock(name).add("lib", Build.THALWEG_JAR).set("state.backend.type", "thalweg");
    }

    Installation add(String folder, Path jar) throws IOException {
        Files.copy(jar, Files.createDirectories(home.resolve(folder)).resolve(jar.getFileName()));
        return this;
    }

    Installation set(String key, Object value) throws IOException {
        return configure(key + ": " + value);
    }

    Installation configure(String yaml) throws IOException {
        Files.writeString(configFile, "\n" + yaml + "\n", CREATE, APPEND);
        return this;
    }

    /** By default Flink takes most of a minute to give up on a dead TaskManager. */
    Installation recoverQuickly() throws IOException {
        return set("heartbeat.interval", 300)
                .set("restart-strategy.type", "fixed-delay")
                .set("restart-strategy.fixed-delay.attempts", 1000)
                .set("restart-strategy.fixed-delay.delay", "500ms")
                .set("web.refresh-interval", 250)
                .set("metrics.fetcher.update-interval", 500);
    }

    /** Moves the settings to the flat flink-conf.yaml that only Flink 1 reads. */
    Installation useLegacyConfigFile() throws IOException {
        Map<String, String> settings =
                GlobalConfiguration.loadConfiguration(configFile.getParent().toString()).toMap();
        Files.delete(configFile);
        configFile = configFile.resolveSibling("flink-conf.yaml");
        for (Map.Entry<String, String> setting : settings.entrySet()) {
            set(setting.getKey(), setting.getValue());
        }
        return this;
    }

    /** Runs a command in this folder, expects it to succeed, and returns what it printed. */
    String run(List<String> command) throws IOException, InterruptedException {
        return run(command, 0);
    }

    /** Runs Thalweg's tool as the manual does, and returns what it printed. */
    String tool(int exitCode, String... arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of("java", "-cp", "lib/*", "org.thalweg.Tool"));
        command.addAll(List.of(arguments));
        return run(command, exitCode);
    }

    String run(List<String> command, int exitCode) throws IOException, InterruptedException {
        Path printed = Files.createTempFile(home.resolve("log"), "command-", ".txt");
        ProcessBuilder builder =
                new ProcessBuilder(command)
                        .directory(home.toFile())
                        .redirectErrorStream(true)
                        .redirectOutput(printed.toFile());
        Map<String, String> environment = builder.environment();
        environment.keySet().removeIf(name -> name.matches("(FLINK|HADOOP|AWS)_.*"));
        // The jars are links, so these two cannot be found from where they lie.
        environment.put("FLINK_CONF_DIR", home.resolve("conf").toString());
        environment.put("FLINK_PLUGINS_DIR", home.resolve("plugins").toString());
        environment.put("FLINK_PID_DIR", home.resolve("pids").toString());
        environment.put("AWS_EC2_METADATA_DISABLED", "true");
        // These JVMs live for seconds, too short for the optimising compiler to pay.
        environment.put(
                "JVM_ARGS", "-XX:TieredStopAtLevel=1 -Djava.io.tmpdir=" + home.resolve("tmp"));

        Process process = builder.start();
        if (!process.waitFor(Patience.LIMIT.toSeconds(), TimeUnit.SECONDS)) {
            process.destroyForcibly().waitFor();
        }
        String output = Files.readString(printed);
        assertThat(process.exitValue())
                .as("exit code of %s:%n%s", command, output)
                .isEqualTo(exitCode);
        return output;
    }
}
