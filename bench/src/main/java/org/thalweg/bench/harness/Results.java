package org.thalweg.bench.harness;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

/** The results file: a line of JSON for each measurement, only ever appended to. */
public final class Results {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Path file;
    private final List<Result> results = new ArrayList<>();

    public Results(Path file) throws IOException {
        this.file = file.toAbsolutePath();
        if (Files.exists(file)) {
            results.addAll(
                    JSON.readerFor(Result.class).<Result>readValues(file.toFile()).readAll());
        }
    }

    public void add(Result result) throws IOException {
        Files.createDirectories(file.getParent());
        Files.writeString(file, JSON.writeValueAsString(result) + "\n", CREATE, APPEND);
        results.add(result);
    }

    public List<String> conditions() {
        return results.stream().map(Result::conditions).distinct().toList();
    }

    public List<Result> under(String conditions) {
        return results.stream().filter(result -> result.conditions().equals(conditions)).toList();
    }

    /** The repeats of one measurement, leaving out those of builds before the last one measured. */
    public List<Result> repeats(String conditions, String workload, Backend backend) {
        List<Result> all =
                under(conditions).stream()
                        .filter(r -> r.workload().equals(workload) && r.backend() == backend)
                        .toList();
        return all.stream().filter(r -> r.build().equals(all.get(all.size() - 1).build())).toList();
    }
}
