package org.thalweg.tool;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.thalweg.Tool;

/** One run of the tool, and what came of it. */
public record Call(int exitCode, String out, String err) {
    public static Call of(Object... arguments) {
        return run(false, arguments);
    }

    static Call onTerminal(Object... arguments) {
        return run(true, arguments);
    }

    private static Call run(boolean onTerminal, Object... arguments) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int exitCode =
                new CommandRunner(
                                new PrintStream(out, true, UTF_8),
                                new PrintStream(err, true, UTF_8),
                                onTerminal)
                        .run(words(arguments).toArray(String[]::new));
        return new Call(exitCode, out.toString(UTF_8), err.toString(UTF_8));
    }

    /** Runs it in a small JVM of its own, where no class of a test's job can be found. */
    static Call withoutTheJobsClasses(Path scratch, Object... arguments) throws Exception {
        String classPath =
                Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
                        .filter(entry -> !entry.endsWith("test-classes"))
                        .collect(Collectors.joining(File.pathSeparator));
        List<String> command =
                new ArrayList<>(
                        List.of(
                                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                                "-Xmx128m",
                                "-cp",
                                classPath,
                                Tool.class.getName()));
        command.addAll(words(arguments));
        Path out = scratch.resolve("out");
        Path err = scratch.resolve("err");
        int exitCode =
                new ProcessBuilder(command)
                        .redirectOutput(out.toFile())
                        .redirectError(err.toFile())
                        .start()
                        .waitFor();
        return new Call(exitCode, Files.readString(out), Files.readString(err));
    }

    private static List<String> words(Object... arguments) {
        return Arrays.stream(arguments).map(Object::toString).toList();
    }

    public JsonNode json() throws IOException {
        return new ObjectMapper().readTree(out);
    }

    /** The files to which {@code verify --json} gave this status. */
    List<Path> files(String status) throws IOException {
        List<Path> files = new ArrayList<>();
        for (JsonNode file : json().get("files")) {
            if (file.get("status").asText().equals(status)) {
                files.add(PlantedJob.local(file.get("path").asText()));
            }
        }
        return files;
    }
}
