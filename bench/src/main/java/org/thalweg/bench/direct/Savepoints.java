package org.thalweg.bench.direct;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateSerializerProvider;
import org.apache.flink.runtime.state.restore.FullSnapshotRestoreOperation;
import org.apache.flink.runtime.state.restore.KeyGroup;
import org.apache.flink.runtime.state.restore.KeyGroupEntry;
import org.apache.flink.runtime.state.restore.SavepointRestoreResult;
import org.apache.flink.runtime.state.restore.ThrowingIterator;
import org.thalweg.bench.harness.Backend;
import org.thalweg.bench.harness.Dice;
import org.thalweg.bench.harness.Figure;
import org.thalweg.bench.harness.Outcome;
import org.thalweg.bench.harness.Series;
import org.thalweg.bench.harness.Setup;
import org.thalweg.bench.harness.Span;
import org.thalweg.bench.harness.Trial;
import org.thalweg.bench.harness.Workload;

/** A canonical savepoint of 1 GB, half values and half maps. The size is the count of cells. */
public final class Savepoints {
    private static final int VALUE_BYTES = 200;
    private static final long CELLS = 5_000_000;

    public static final Workload WRITE =
            new Workload(
                    "savepoint-write",
                    Workload.Kind.DIRECT,
                    CELLS,
                    (setup, series) -> Savepoints::write);

    public static final Workload RESTORE =
            new Workload(
                    "savepoint-restore", Workload.Kind.DIRECT, CELLS, Savepoints::prepareRestore);

    private Savepoints() {}

    private static void load(Driver driver, long cells) throws Exception {
        driver.load(new Table.Values(driver.subtask, VALUE_BYTES), cells / 2);
        driver.load(new Table.Maps(driver.subtask, VALUE_BYTES), cells / 2);
    }

    private static Outcome write(Setup setup) throws Exception {
        try (Driver driver = new Driver(setup)) {
            load(driver, setup.size());
            driver.settle();
            Span span = new Span();
            KeyedStateHandle savepoint = driver.checkpoints.canonicalSavepoint(driver.subtask);
            Map<Figure, Double> figures = span.figures(savepoint.getStateSize());
            return new Outcome(digestOf(savepoint), figures);
        }
    }

    /** Every backend restores the same savepoint, which RocksDB wrote. */
    private static Trial prepareRestore(Setup setup, Series series) throws Exception {
        KeyedStateHandle savepoint =
                series.once(
                        "savepoint",
                        () -> {
                            Setup kept = series.lastingSetup(Backend.ROCKSDB_TUNED);
                            try (Driver driver = new Driver(kept)) {
                                load(driver, setup.size());
                                return driver.checkpoints.canonicalSavepoint(driver.subtask);
                            }
                        });
        return measured -> restore(measured, savepoint);
    }

    private static Outcome restore(Setup setup, KeyedStateHandle savepoint) throws Exception {
        // Loads classes and the native library.
        new Subtask(setup).close();
        Span span = new Span();
        try (Driver driver = new Driver(setup, new Subtask(setup, 0, 1, List.of(savepoint)))) {
            Table values = new Table.Values(driver.subtask, VALUE_BYTES);
            Table maps = new Table.Maps(driver.subtask, VALUE_BYTES);
            Map<Figure, Double> figures = span.figures(0);
            driver.sample(values, setup.size() / 2);
            driver.sample(maps, setup.size() / 2 / maps.cellsPerRow());
            return driver.outcome(figures);
        }
    }

    /** Of all entries in any order, as Flink's own reader finds them. */
    private static String digestOf(KeyedStateHandle savepoint) throws Exception {
        FullSnapshotRestoreOperation<Long> reader =
                new FullSnapshotRestoreOperation<>(
                        savepoint.getKeyGroupRange(),
                        Savepoints.class.getClassLoader(),
                        List.of(savepoint),
                        StateSerializerProvider.fromNewRegisteredSerializer(
                                LongSerializer.INSTANCE));
        long count = 0;
        long sum = 0;
        try (ThrowingIterator<SavepointRestoreResult> handles = reader.restore()) {
            ThrowingIterator<KeyGroup> groups = handles.next().getRestoredKeyGroups();
            while (groups.hasNext()) {
                try (ThrowingIterator<KeyGroupEntry> entries = groups.next().getKeyGroupEntries()) {
                    while (entries.hasNext()) {
                        KeyGroupEntry entry = entries.next();
                        long value = Dice.fingerprint(entry.getValue());
                        sum += Dice.roll(Arrays.hashCode(entry.getKey()), value);
                        count++;
                    }
                }
            }
        }
        return "%d/%016x".formatted(count, sum);
    }
}
