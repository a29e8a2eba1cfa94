package org.thalweg.bench.harness;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import javax.annotation.Nullable;
import org.apache.flink.runtime.util.EnvironmentInformation;

/** A state backend with its settings: Thalweg, its peers, and their variants. */
@SuppressWarnings("ImmutableEnumChecker") // Map.of is immutable.
public enum Backend {
    THALWEG(null, Map.of("state.backend.type", "thalweg")),
    THALWEG_EAGER(THALWEG, Map.of("state.backend.thalweg.restore.mode", "eager")),
    THALWEG_LAZY(THALWEG, Map.of("state.backend.thalweg.restore.mode", "lazy")),
    THALWEG_NO_POINT_FILTERS(THALWEG, Map.of("state.backend.thalweg.filter.point-reads", "false")),
    THALWEG_NO_MAP_FILTERS(THALWEG, Map.of("state.backend.thalweg.filter.map-scans", "false")),
    THALWEG_NO_VALUE_CACHE(THALWEG, Map.of("state.backend.thalweg.cache.values", "false")),
    THALWEG_NO_JOIN_CACHE(THALWEG, Map.of("state.backend.thalweg.cache.joins", "false")),
    THALWEG_NO_SEPARATION(THALWEG, Map.of("state.backend.thalweg.separation.mode", "NEVER")),
    THALWEG_NO_TUNER(THALWEG, Map.of("state.backend.thalweg.tuner.mode", "DISABLED")),
    THALWEG_BURST(
            THALWEG, Map.of("state.backend.thalweg.tuner.burst.start.1", "2000-01-01 00:00:00")),
    ROCKSDB(null, Map.of("state.backend.type", "rocksdb")),
    ROCKSDB_TUNED(
            null,
            Map.of(
                    "state.backend.type", "rocksdb",
                    "state.backend.rocksdb.use-bloom-filter", "true",
                    "state.backend.rocksdb.memory.partitioned-index-filters", "true",
                    "state.backend.rocksdb.compression.per.level", "LZ4_COMPRESSION",
                    "state.backend.rocksdb.compaction.level.use-dynamic-size", "true",
                    "state.backend.rocksdb.timer-service.factory", "HEAP")),
    ROCKSDB_INGEST(
            ROCKSDB_TUNED,
            Map.of(
                    "state.backend.rocksdb.use-ingest-db-restore-mode", "true",
                    "state.backend.rocksdb.rescaling.use-delete-files-in-range", "true")),
    FORST(
            null,
            Map.of("state.backend.type", "forst", "state.backend.forst.primary-dir", "local-dir")),
    FORST_ASYNC(FORST, Map.of("table.exec.async-state.enabled", "true")),
    /** Its state lives on the heap, so it gets a larger one. */
    HEAP(null, Map.of("state.backend.type", "hashmap", "bench.heap", "6g"));

    private static final long ROCKSDB_WRITE_BUFFER_BYTES = 64 << 20;

    private final @Nullable Backend base;
    private final Map<String, String> settings;

    Backend(@Nullable Backend base, Map<String, String> settings) {
        this.base = base;
        this.settings = settings;
    }

    public static Backend named(String label) {
        return Arrays.stream(values())
                .filter(backend -> backend.toString().equalsIgnoreCase(label))
                .findFirst()
                .orElseThrow(
                        () ->
                                new IllegalArgumentException(
                                        "Unknown backend '%s'. Known: %s"
                                                .formatted(label, Arrays.toString(values()))));
    }

    /** The backend that this one is a variant of, or itself. They read the same checkpoints. */
    public Backend base() {
        return base == null ? this : base;
    }

    public boolean canRun(Workload workload) {
        if (base() == FORST && EnvironmentInformation.getVersion().startsWith("1.")) {
            return false;
        }
        return this != FORST_ASYNC || workload.kind() == Workload.Kind.SQL;
    }

    Map<String, String> settings(long slotBudgetBytes) {
        Map<String, String> all = new HashMap<>(base().settings);
        all.putAll(settings);
        if (base() == ROCKSDB_TUNED) {
            // Flink gives memtables a third of the budget. RocksDB sizes its arena blocks by this
            // setting, and flushes without end if one block alone fills that third.
            long bytes = Math.min(ROCKSDB_WRITE_BUFFER_BYTES, slotBudgetBytes / 3);
            all.put("state.backend.rocksdb.writebuffer.size", Long.toString(bytes));
        }
        return all;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
