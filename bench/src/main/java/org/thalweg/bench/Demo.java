package org.thalweg.bench;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.util.FileUtils;
import org.thalweg.bench.harness.Backend;
import org.thalweg.bench.harness.BenchOptions;
import org.thalweg.bench.harness.Conditions;
import org.thalweg.bench.harness.Figure;
import org.thalweg.bench.harness.Outcome;
import org.thalweg.bench.harness.Results;
import org.thalweg.bench.harness.Runner;
import org.thalweg.bench.harness.Setup;
import org.thalweg.bench.harness.Workload;
import org.thalweg.bench.nexmark.Queries;

/** Runs two SQL jobs through a failure on Thalweg and on RocksDB, and compares their results. */
public final class Demo {
    private static final long EVENTS = 1_000_000;

    private static final Conditions WITH_A_FAILURE =
            new Conditions(
                    1,
                    Map.of(
                            BenchOptions.SIZE.key(),
                            Long.toString(EVENTS),
                            BenchOptions.FAIL_MIDWAY.key(),
                            "true",
                            BenchOptions.SHOW_PROGRESS.key(),
                            "true",
                            BenchOptions.HEAP.key(),
                            "1g",
                            Setup.CHECKPOINT_INTERVAL,
                            "2s"));

    private Demo() {}

    public static void main(String[] args) throws Exception {
        System.out.printf(
                "Two SQL jobs over %,d auction events, on an embedded Flink with checkpoints.%n"
                        + "A task fails midway through each, and Flink restores it.%n",
                EVENTS);
        Path folder = Files.createTempDirectory("thalweg-demo");
        boolean equal;
        try {
            Results results = new Results(folder.resolve("results.jsonl"));
            equal = compare("A join of bids to their auctions", Queries.Q20, results);
            equal &= compare("Bids per bidder in session windows", Queries.Q11, results);
        } finally {
            FileUtils.deleteDirectory(folder.toFile());
        }
        System.exit(equal ? 0 : 1);
    }

    private static boolean compare(String title, Workload job, Results results) throws Exception {
        System.out.printf("%n%s%n", title);
        Outcome thalweg = run(job, Backend.THALWEG, results);
        Outcome rocksDb = run(job, Backend.ROCKSDB, results);
        if (!thalweg.digest().equals(rocksDb.digest())) {
            System.out.println("  THE RESULTS DIFFER.");
            return false;
        }
        System.out.printf(
                "  The results are equal. Thalweg did %.1f times as much per CPU-second.%n",
                rocksDb.get(Figure.CPU_SECONDS) / thalweg.get(Figure.CPU_SECONDS));
        return true;
    }

    private static Outcome run(Workload job, Backend backend, Results results) throws Exception {
        System.out.printf("  %-8s", backend);
        System.out.flush();
        try (Runner runner = new Runner(job, WITH_A_FAILURE, results)) {
            Outcome outcome = runner.outcomeOf(job, backend);
            System.out.printf(
                    " done%n%11s%.1f s, %,.0f events per CPU-second; rows/checksum: %s%n",
                    "",
                    outcome.get(Figure.WALL_SECONDS),
                    EVENTS / outcome.get(Figure.CPU_SECONDS),
                    outcome.digest());
            return outcome;
        }
    }
}
