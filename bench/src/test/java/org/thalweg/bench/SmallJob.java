package org.thalweg.bench;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.thalweg.bench.harness.Backend;
import org.thalweg.bench.harness.BenchOptions;
import org.thalweg.bench.harness.Conditions;
import org.thalweg.bench.harness.Outcome;
import org.thalweg.bench.harness.Results;
import org.thalweg.bench.harness.Runner;
import org.thalweg.bench.harness.Setup;
import org.thalweg.bench.harness.Workload;

/** Runs a workload in the test's own JVM, over half a minute of event time. */
public final class SmallJob {
    public static final int EVENTS = 30_000;

    private static final Map<String, String> SETTINGS =
            Map.of(
                    BenchOptions.SIZE.key(),
                    Integer.toString(EVENTS),
                    BenchOptions.EVENTS_PER_MILLISECOND.key(),
                    "1",
                    Setup.CHECKPOINT_INTERVAL,
                    "200ms",
                    Setup.BUDGET,
                    "64m");

    /** Two subtasks, and a restore from a checkpoint. */
    public static final Map<String, String> DISTURBED =
            Map.of(Setup.PARALLELISM, "2", BenchOptions.FAIL_MIDWAY.key(), "true");

    private SmallJob() {}

    public static Outcome run(
            Workload workload, Backend backend, Map<String, String> further, Path parent)
            throws Exception {
        Map<String, String> settings = new HashMap<>(SETTINGS);
        settings.putAll(further);
        Conditions conditions = new Conditions(1, settings);
        Path folder = Files.createTempDirectory(parent, "job");
        Setup setup = Setup.of(workload, backend, conditions, folder);
        try (Runner series = new Runner(workload, conditions, new Results(folder.resolve("r")))) {
            return workload.preparation().prepare(setup, series).run(setup);
        }
    }
}
