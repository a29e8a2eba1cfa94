package org.thalweg.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.thalweg.e2e.Patience.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** An operator's first day: move a job off RocksDB with no savepoint, then watch it. */
class AdoptionTest {
    private static final String METRIC = "thalweg.memory.budget_bytes";
    private static final String PROMETHEUS_PREFIX = "flink_taskmanager_job_task_operator_thalweg_";

    @Test
    void aRocksDbCheckpointContinuesOnThalwegAndReportsMetrics() throws Exception {
        Installation flink =
                Installation.withThalweg("adoption")
                        .set("taskmanager.numberOfTaskSlots", 3)
                        .set("metrics.fetcher.update-interval", 500);

        try (PushGateway prometheus = new PushGateway(flink);
                Cluster cluster = Cluster.start(flink)) {
            Ledger ledger = new Ledger(cluster);
            Job onRocksDb =
                    ledger.submit(
                            "-Dstate.backend.type=rocksdb",
                            "-Dexecution.checkpointing.incremental=true",
                            Job.RETAIN_CHECKPOINTS,
                            "--parallelism",
                            "2");
            ledger.awaitExactRound(onRocksDb);
            ledger.awaitExactRound(onRocksDb);
            assertThat(onRocksDb.backend()).containsIgnoringCase("rocksdb");
            onRocksDb.cancel();
            Path source = cluster.checkpoints().resolve(onRocksDb.id());
            Map<Path, Integer> sourceBefore = contentHashes(source);

            Job job =
                    ledger.submit(
                            Job.RETAIN_CHECKPOINTS,
                            "--fromSavepoint",
                            onRocksDb.latestCheckpoint(),
                            "--parallelism",
                            "3");
            ledger.assertRunsOnThalweg(job);

            await(METRIC + " in the REST API").until(() -> job.metric(METRIC) > 0);
            await("each subtask's metrics in Prometheus")
                    .untilAsserted(() -> assertEachSubtaskReports(prometheus));
            assertThat(sum(prometheus, "memory_budget_bytes")).isEqualTo(job.metric(METRIC));

            job.cancel();
            assertThat(contentHashes(source)).containsAllEntriesOf(sourceBefore);
            assertThat(flink.tool(0, "verify", job.latestCheckpoint())).contains("No damage found");
            assertThat(flink.tool(0, "inspect", job.latestCheckpoint())).contains("last-payload");
        }
    }

    private static void assertEachSubtaskReports(PushGateway prometheus) {
        for (String metric : List.of("memory_budget_bytes", "reads", "upload_bytes")) {
            assertThat(prometheus.samples(PROMETHEUS_PREFIX + metric).values())
                    .as(metric)
                    .hasSize(3)
                    .allMatch(value -> value > 0);
        }
        assertThat(prometheus.samples(PROMETHEUS_PREFIX + "state_writes").keySet())
                .filteredOn(labels -> labels.contains("state=\"recent\""))
                .hasSize(3);
    }

    private static double sum(PushGateway prometheus, String metric) {
        return prometheus.samples(PROMETHEUS_PREFIX + metric).values().stream()
                .mapToDouble(Double::doubleValue)
                .sum();
    }

    private static Map<Path, Integer> contentHashes(Path folder) throws IOException {
        Map<Path, Integer> hashes = new HashMap<>();
        for (Path file : Folders.filesUnder(folder)) {
            hashes.put(file, Arrays.hashCode(Files.readAllBytes(file)));
        }
        return hashes;
    }
}
