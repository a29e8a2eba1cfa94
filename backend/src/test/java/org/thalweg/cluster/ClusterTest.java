package org.thalweg.cluster;

import static org.apache.flink.core.execution.SavepointFormatType.CANONICAL;
import static org.apache.flink.core.execution.SavepointFormatType.NATIVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.thalweg.testing.Backend.HEAP;
import static org.thalweg.testing.Backend.ROCKSDB;
import static org.thalweg.testing.Backend.THALWEG;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.filemerging.SegmentFileStateHandle;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Folders;
import org.thalweg.testing.Metadata;

/** One job, taken through every kind of snapshot on real Flink, ends as an unbroken run does. */
@Timeout(180)
class ClusterTest {
    private static final String CHECKPOINTING = "execution.checkpointing.";

    private static Map<String, String> unbroken;

    @TempDir Path temp;

    @BeforeAll
    static void runUnbrokenOnRocksDb(@TempDir Path folder) throws Exception {
        try (Cluster cluster = new Cluster(folder, Map.of())) {
            unbroken = cluster.start(ROCKSDB, 1).finish();
        }
        assertThat(unbroken).hasSize(Ledger.KEYS);
    }

    @Test
    void fromRocksDbThroughEveryFormatAndBack() throws Exception {
        try (Cluster cluster = new Cluster(temp, Map.of())) {
            Path canonical = cluster.start(ROCKSDB, 2).advance(3000).stop(CANONICAL);
            Path saved =
                    cluster.restore(THALWEG, 3, canonical, "NO_CLAIM").advance(3000).stop(NATIVE);
            Path moved = Files.move(saved, temp.resolve("moved"));

            LedgerJob job = cluster.restore(THALWEG, 1, moved, "CLAIM");
            Path retained = job.advanceWithCheckpoints();
            job.cancel();

            job = cluster.restore(THALWEG, 4, retained, "CLAIM");
            job.advanceWithCheckpoints();
            Path back = job.failOver().savepoint(CANONICAL);
            job.advanceWithCheckpoints();
            job.cancel();

            assertThat(cluster.restore(ROCKSDB, 2, back, "NO_CLAIM").finish()).isEqualTo(unbroken);
        }
    }

    @Test
    void fromTheHeapAndBackWithCompressedSnapshots() throws Exception {
        try (Cluster cluster =
                new Cluster(temp, Map.of(CHECKPOINTING + "snapshot-compression", "true"))) {
            Path there = cluster.start(HEAP, 3).advance(5000).stop(CANONICAL);
            Path back = cluster.restore(THALWEG, 2, there, "CLAIM").advance(5000).stop(CANONICAL);

            assertThat(cluster.restore(HEAP, 1, back, "CLAIM").finish()).isEqualTo(unbroken);
        }
    }

    @ParameterizedTest
    @CsvSource({"ROCKSDB, ROCKSDB", "ROCKSDB, HEAP", "HEAP, HEAP", "THALWEG, ROCKSDB"})
    void aRetainedCheckpointIsNotNeededAfterTheFirstOfTheNextJob(Backend origin, String timers)
            throws Exception {
        Map<String, String> settings =
                Map.of(
                        "state.backend.rocksdb.timer-service.factory",
                        timers,
                        "state.backend.thalweg.restore.mode",
                        "lazy");
        try (Cluster cluster = new Cluster(temp, settings)) {
            LedgerJob job = cluster.start(origin, 2);
            Path retained = job.advanceWithCheckpoints();
            job.cancel();

            job = cluster.restore(THALWEG, 3, retained, "NO_CLAIM");
            job.advanceWithCheckpoints();
            FileUtils.deleteDirectory(retained.getParent().toFile());

            assertThat(job.failOver().finish()).isEqualTo(unbroken);
        }
    }

    static Stream<Setting> settings() {
        return Stream.of(
                new Setting(
                        "full",
                        Map.of(CHECKPOINTING + "incremental", "false"),
                        handle -> assertThat(incremental(handle).getSharedState()).isEmpty()),
                new Setting(
                        "concurrent",
                        Map.of(CHECKPOINTING + "max-concurrent-checkpoints", "3"),
                        ClusterTest::assertShares),
                new Setting(
                        "unaligned, with small files inline",
                        Map.of(
                                CHECKPOINTING + "unaligned.enabled",
                                "true",
                                CHECKPOINTING + "unaligned.forced",
                                "true",
                                CHECKPOINTING + "data-inline-threshold",
                                "20 kb"),
                        ClusterTest::assertShares),
                new Setting(
                        "file merging",
                        Map.of(CHECKPOINTING + "file-merging.enabled", "true"),
                        ClusterTest::assertMerged),
                new Setting(
                        "file merging across checkpoints",
                        Map.of(
                                CHECKPOINTING + "file-merging.enabled", "true",
                                CHECKPOINTING + "file-merging.across-checkpoint-boundary", "true",
                                CHECKPOINTING + "file-merging.max-space-amplification", "1.1"),
                        ClusterTest::assertMerged),
                new Setting(
                        "a reserve larger than the disk",
                        Map.of("state.backend.thalweg.tiering.reserve", "1000 tb"),
                        ClusterTest::assertShares));
    }

    @ParameterizedTest
    @MethodSource("settings")
    void survivesFailuresAndARescale(Setting setting) throws Exception {
        try (Cluster cluster = new Cluster(temp, setting.configuration())) {
            LedgerJob job = cluster.start(THALWEG, 2);
            job.advanceWithCheckpoints();
            Path retained = job.failOver().advanceWithCheckpoints();
            job.cancel();
            assertThat(Metadata.keyedHandles(retained)).hasSize(2).allSatisfy(setting.check());

            job = cluster.restore(THALWEG, 3, retained, "CLAIM");
            job.advanceWithCheckpoints();
            job.failOver().advanceWithCheckpoints();

            assertThat(job.failOver().finish()).isEqualTo(unbroken);
        }
        assertThat(Folders.files(temp.resolve("checkpoints/thalweg"))).isEmpty();
    }

    @Test
    void withLocalRecoveryAFailoverDownloadsNothingUnlessTheBackupIsDamaged() throws Exception {
        try (Cluster cluster =
                new Cluster(temp, Map.of("execution.state-recovery.from-local", "true"))) {
            LedgerJob job = cluster.start(THALWEG, 2);
            for (int round = 0; round < 2; round++) {
                job.advanceWithCheckpoints();
                assertThat(job.failOver().counters("remote_reads")).containsExactly(0L, 0L);
            }

            String latest = job.advanceWithCheckpoints().getFileName().toString().replace('-', '_');
            for (Path file : Folders.files(temp.resolve("tmp"))) {
                if (file.getParent().getParent().endsWith(latest) && !file.endsWith("meta")) {
                    // Replaced, since the running store's file is a hard link to it.
                    int size = (int) Files.size(file);
                    Files.delete(file);
                    Files.write(file, new byte[size]);
                }
            }
            assertThat(job.failOver().counters("remote_reads")).doesNotContain(0L);

            assertThat(job.finish()).isEqualTo(unbroken);
        }
    }

    @Test
    void runsUnderTheChangelog() throws Exception {
        Map<String, String> settings =
                Map.of(
                        "state.changelog.enabled", "true",
                        "state.changelog.storage", "filesystem",
                        "state.changelog.dstl.dfs.base-path",
                                temp.resolve("log").toUri().toString(),
                        "state.changelog.periodic-materialize.interval", "50 ms");
        try (Cluster cluster = new Cluster(temp, settings)) {
            LedgerJob job = cluster.start(THALWEG, 2);
            checkpointOnceMaterialized(job);
            Path retained = checkpointOnceMaterialized(job.failOver());
            job.cancel();

            job = cluster.restore(THALWEG, 3, retained, "CLAIM");
            checkpointOnceMaterialized(job);
            Path saved = job.failOver().stop(NATIVE);

            assertThat(cluster.restore(THALWEG, 1, saved, "CLAIM").finish()).isEqualTo(unbroken);
        }
    }

    private static Path checkpointOnceMaterialized(LedgerJob job) throws Exception {
        job.advance(500);
        while (job.counters("upload_bytes").contains(0L)) {
            Thread.sleep(5);
        }
        return job.advanceWithCheckpoints();
    }

    private static void assertShares(KeyedStateHandle handle) {
        assertThat(incremental(handle).getSharedState()).isNotEmpty();
    }

    private static void assertMerged(KeyedStateHandle handle) {
        assertThat(incremental(handle).getSharedState())
                .isNotEmpty()
                .allMatch(file -> file.getHandle() instanceof SegmentFileStateHandle);
        assertThat(handle.getCheckpointedSize()).isPositive();
    }

    private static IncrementalRemoteKeyedStateHandle incremental(KeyedStateHandle handle) {
        return (IncrementalRemoteKeyedStateHandle) handle;
    }

    record Setting(
            String name, Map<String, String> configuration, Consumer<KeyedStateHandle> check) {
        @Override
        public String toString() {
            return name;
        }
    }
}
