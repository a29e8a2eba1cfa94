package org.thalweg.bench.harness;

import java.io.IOException;
import java.io.Serializable;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.util.InstantiationUtil;

/** Runs a trial in a JVM of its own. The trial and its outcome travel as files. */
public final class FreshJvm {
    private static final String REQUEST = "request";
    private static final String OUTCOME = "outcome";

    private record Request(Trial trial, Setup setup) implements Serializable {}

    private FreshJvm() {}

    static Outcome run(Trial trial, Setup setup) throws Exception {
        Path folder = setup.folder().toPath();
        write(folder.resolve(REQUEST), new Request(trial, setup));
        Process process = new ProcessBuilder(command(setup)).inheritIO().start();
        Thread stopper = new Thread(process::destroy);
        Runtime.getRuntime().addShutdownHook(stopper);
        int status = process.waitFor();
        Runtime.getRuntime().removeShutdownHook(stopper);
        if (status != 0) {
            throw new IOException("The measured JVM ended with status " + status);
        }
        return read(folder.resolve(OUTCOME), Outcome.class);
    }

    private static List<String> command(Setup setup) {
        String heap = setup.config().get(BenchOptions.HEAP);
        List<String> command = new ArrayList<>(words(setup.config().get(BenchOptions.WRAPPER)));
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-Xms" + heap, "-Xmx" + heap, "-XX:+AlwaysPreTouch"));
        if (System.getProperty("os.name").equals("Linux")) {
            command.add("-XX:+UseTransparentHugePages");
        }
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(argument -> argument.startsWith("--add-opens"))
                .forEach(command::add);
        command.addAll(words(setup.config().get(BenchOptions.JVM_OPTIONS)));
        command.addAll(List.of("-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(FreshJvm.class.getName(), setup.folder().toString()));
        return command;
    }

    private static List<String> words(String text) {
        return text.isBlank() ? List.of() : List.of(text.strip().split("\\s+"));
    }

    /** The measured JVM's entry point. It exits outright, whatever threads a failure leaves. */
    public static void main(String[] args) {
        try {
            Request request = read(Path.of(args[0], REQUEST), Request.class);
            write(Path.of(args[0], OUTCOME), request.trial().run(request.setup()));
            System.exit(0);
        } catch (Throwable failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }

    private static void write(Path file, Serializable value) throws IOException {
        Files.write(file, InstantiationUtil.serializeObject(value));
    }

    private static <T> T read(Path file, Class<T> type) throws Exception {
        return type.cast(
                InstantiationUtil.deserializeObject(
                        Files.readAllBytes(file), FreshJvm.class.getClassLoader()));
    }
}
