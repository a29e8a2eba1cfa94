package org.thalweg.oracle;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.thalweg.oracle.History.Restart;

/**
 * Every read gives RocksDB's answer, through failovers and rescales, with state far beyond the
 * memory budget. {@code -Dthalweg.seed=N} runs another history, or repeats one that failed.
 */
class OracleTest {
    private static final long BUDGET_BYTES = (long) History.BUDGET_MEBIBYTES << 20;

    @TempDir private Path folder;

    @Test
    @Timeout(600)
    void everyReadAgreesWithRocksDb() throws Exception {
        live(
                Long.getLong("thalweg.seed", 0),
                30_000,
                List.of(
                        Restart.FAILOVER,
                        Restart.RESCALE,
                        Restart.SWAP,
                        Restart.RESCALE,
                        Restart.NATIVE_SAVEPOINT,
                        Restart.FAILOVER));
    }

    @Tag("soak")
    @ParameterizedTest(name = "seed {0}")
    @MethodSource("soakSeeds")
    @Timeout(3600)
    void everyReadAgreesOverLongHistories(long seed) throws Exception {
        SplittableRandom random = new SplittableRandom(seed);
        live(
                seed,
                30_000,
                random.ints(20, 0, Restart.values().length)
                        .mapToObj(List.of(Restart.values())::get)
                        .toList());
    }

    /**
     * Six seeds in a row meet each type of key with each number of key groups, and all settings.
     */
    static LongStream soakSeeds() {
        Long chosen = Long.getLong("thalweg.seed");
        return chosen == null ? LongStream.rangeClosed(1, 6) : LongStream.of(chosen);
    }

    private void live(long seed, int callsPerAttempt, List<Restart> restarts) throws Exception {
        Map<String, Long> bytes;
        try (History history = new History(seed, folder)) {
            try {
                for (Restart restart : restarts) {
                    history.run(callsPerAttempt);
                    history.restart(restart);
                }
                history.run(callsPerAttempt);
                bytes = history.compareEverything();
            } catch (Exception | AssertionError failure) {
                throw new AssertionError(
                        "-Dthalweg.seed="
                                + seed
                                + " failed at "
                                + history.position()
                                + ": "
                                + failure.getMessage(),
                        failure);
            }
        }
        assertThat(bytes.get("huge map")).isGreaterThan(2 * BUDGET_BYTES);
        assertThat(bytes.values().stream().mapToLong(Long::longValue).sum())
                .as("bytes of live values, %s", bytes)
                .isGreaterThan(10 * BUDGET_BYTES);
    }
}
