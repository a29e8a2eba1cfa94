package org.thalweg.bench.harness;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.FileUtils;

/** Measures one workload on several backends in turn, skipping what the results already hold. */
public final class Runner implements Series, AutoCloseable {
    private final Workload workload;
    private final Conditions conditions;
    private final Results results;
    private final Path scratch;
    private final Map<Object, Object> computed = new HashMap<>();

    public Runner(Workload workload, Conditions conditions, Results results) throws IOException {
        this.workload = workload;
        this.conditions = conditions;
        this.results = results;
        this.scratch = Files.createTempDirectory("thalweg-bench");
    }

    /** Returns whether every measurement ran to its end. One that fails does not stop the rest. */
    public boolean run(Collection<Backend> backends, int repeats) {
        boolean complete = true;
        for (int repeat = 0; repeat < repeats; repeat++) {
            for (Backend backend : backends) {
                try {
                    Outcome outcome = outcome(workload, backend, repeat);
                    System.out.printf(
                            "%s on %s: %s%n", workload.name(), backend, outcome.describe());
                } catch (Exception failure) {
                    System.err.printf(
                            "%s on %s FAILED: %s%n",
                            workload.name(), backend, ExceptionUtils.stringifyException(failure));
                    complete = false;
                }
            }
        }
        return complete;
    }

    @Override
    public Outcome outcomeOf(Workload other, Backend backend) throws Exception {
        return outcome(other, backend, 0);
    }

    @Override
    public Setup lastingSetup(Backend backend) throws IOException {
        return Setup.of(workload, backend, conditions, Files.createTempDirectory(scratch, "kept"));
    }

    @Override
    @SuppressWarnings("unchecked")
    public <T> T once(Object key, Callable<T> computation) throws Exception {
        Object value = computed.get(key);
        if (value == null) {
            value = computation.call();
            computed.put(key, value);
        }
        return (T) value;
    }

    @Override
    public void close() throws IOException {
        for (Object value : computed.values()) {
            if (value instanceof Closeable resource) {
                resource.close();
            }
        }
        FileUtils.deleteDirectory(scratch.toFile());
    }

    private Outcome outcome(Workload measured, Backend backend, int repeat) throws Exception {
        if (conditions.profiled()) {
            return measure(measured, backend);
        }
        String build = backend.base() == Backend.THALWEG ? ThalwegBuild.checksum() : "";
        List<Result> earlier = results.repeats(conditions.label(), measured.name(), backend);
        if (repeat < earlier.size() && earlier.get(repeat).build().equals(build)) {
            return earlier.get(repeat).outcome();
        }
        Outcome outcome = measure(measured, backend);
        results.add(new Result(conditions.label(), measured.name(), backend, build, outcome));
        return outcome;
    }

    private Outcome measure(Workload measured, Backend backend) throws Exception {
        Path folder = Files.createTempDirectory(scratch, "trial");
        try {
            Setup setup = Setup.of(measured, backend, conditions, folder);
            return FreshJvm.run(measured.preparation().prepare(setup, this), setup);
        } finally {
            FileUtils.deleteDirectory(folder.toFile());
        }
    }
}
