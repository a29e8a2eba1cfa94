package org.thalweg.settings;

import static org.thalweg.ThalwegOptions.GEMINI_PREFIX;
import static org.thalweg.ThalwegOptions.OMNI_PREFIX;
import static org.thalweg.ThalwegOptions.ROCKSDB_PREFIX;

import java.time.Duration;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.TaskManagerOptions;
import org.thalweg.ThalwegOptions;
import org.thalweg.ThalwegOptions.Compression;
import org.thalweg.ThalwegOptions.RestoreMode;
import org.thalweg.ThalwegOptions.Separation;
import org.thalweg.ThalwegOptions.TunerMode;

/** Every key that Thalweg knows, with the values that it allows. */
final class Catalog {
    private static final Syntax<MemorySize> BUDGET = Syntax.size("512 MB", "1 MB");
    private static final Syntax<String> ANY_TEXT = new Syntax<>("any text", text -> text);

    static final Setting<Boolean> MEMORY_MANAGED =
            new Setting<>(ThalwegOptions.MEMORY_MANAGED, Syntax.flag());
    static final Setting<MemorySize> MEMORY_PER_SLOT =
            new Setting<>(ThalwegOptions.MEMORY_PER_SLOT, BUDGET);
    static final Setting<MemorySize> MEMORY_PER_TASK_MANAGER =
            new Setting<>(ThalwegOptions.MEMORY_PER_TASK_MANAGER, BUDGET);
    static final Setting<MemorySize> MEMORY_WRITE_BUFFER =
            new Setting<>(ThalwegOptions.MEMORY_WRITE_BUFFER, BUDGET);
    static final Setting<MemorySize> MEMORY_OFF_HEAP =
            new Setting<>(ThalwegOptions.MEMORY_OFF_HEAP, BUDGET);
    static final Setting<MemorySize> LIST_ON_HEAP =
            new Setting<>(ThalwegOptions.LIST_ON_HEAP, Syntax.size("64 MB", "1 KB"));
    static final Setting<List<String>> LOCAL_DIRS =
            new Setting<>(ThalwegOptions.LOCAL_DIRS, Folders.LOCAL_LIST);
    static final Setting<Compression> COMPRESSION =
            new Setting<>(
                    ThalwegOptions.COMPRESSION,
                    Syntax.oneOf(Compression.class),
                    Syntax.flag(
                            "true (ALL) or false (COMPACTED)",
                            Compression.ALL,
                            Compression.COMPACTED));
    static final Setting<Boolean> TIERING =
            new Setting<>(
                    ThalwegOptions.TIERING,
                    Syntax.flag(),
                    Syntax.<Boolean>words("LIMITED (true) or INFINITE (false)")
                            .or("LIMITED", true)
                            .or("INFINITE", false));
    static final Setting<String> REMOTE_DIR =
            new Setting<>(ThalwegOptions.REMOTE_DIR, Folders.REMOTE);
    static final Setting<MemorySize> DISK_RESERVE =
            new Setting<>(ThalwegOptions.DISK_RESERVE, Syntax.size("2 GB"));
    static final Setting<MemorySize> LOCAL_QUOTA =
            new Setting<>(ThalwegOptions.LOCAL_QUOTA, Syntax.size("100 GB"));
    static final Setting<RestoreMode> RESTORE_MODE =
            new Setting<>(
                    ThalwegOptions.RESTORE_MODE,
                    Syntax.oneOf(RestoreMode.class),
                    Syntax.<RestoreMode>words(
                                    "EagerDownloadOnRestore (EAGER) or LazyDownloadOnRestore (LAZY)")
                            .or("EagerDownloadOnRestore", RestoreMode.EAGER)
                            .or("eager", RestoreMode.EAGER)
                            .or("LazyDownloadOnRestore", RestoreMode.LAZY)
                            .or("lazy", RestoreMode.LAZY));
    static final Setting<Duration> TTL = new Setting<>(ThalwegOptions.TTL, Syntax.lifetime());
    static final Setting<Boolean> POINT_FILTERS =
            new Setting<>(ThalwegOptions.POINT_FILTERS, Syntax.flag());
    static final Setting<Boolean> ROW_FILTERS =
            new Setting<>(ThalwegOptions.ROW_FILTERS, Syntax.flag());
    static final Setting<Boolean> VALUE_CACHE =
            new Setting<>(ThalwegOptions.VALUE_CACHE, Syntax.flag());
    static final Setting<Long> VALUE_CACHE_ROWS =
            new Setting<>(ThalwegOptions.VALUE_CACHE_ROWS, Syntax.count(0));
    static final Setting<Double> BYPASS_HIT_RATIO =
            new Setting<>(ThalwegOptions.BYPASS_HIT_RATIO, Syntax.ratioOrNever());
    static final Setting<Boolean> JOIN_CACHE =
            new Setting<>(ThalwegOptions.JOIN_CACHE, Syntax.flag());
    static final Setting<Separation> SEPARATION =
            new Setting<>(
                    ThalwegOptions.SEPARATION,
                    Syntax.oneOf(Separation.class),
                    Syntax.<Separation>words(
                                    "DISABLE (NEVER), GLOBAL_ENABLE (ALWAYS) or SPECIFIED_TABLE_ENABLE (AUTO)")
                            .or("DISABLE", Separation.NEVER)
                            .or("GLOBAL_ENABLE", Separation.ALWAYS)
                            .or("SPECIFIED_TABLE_ENABLE", Separation.AUTO));
    static final Setting<MemorySize> SEPARATION_THRESHOLD =
            new Setting<>(ThalwegOptions.SEPARATION_THRESHOLD, Syntax.size("200 or 1 KB", "1 b"));
    static final Setting<TunerMode> TUNER =
            new Setting<>(ThalwegOptions.TUNER, Syntax.oneOf(TunerMode.class));
    static final Setting<LocalDateTime> BURST_STARTS =
            new Setting<>(ThalwegOptions.BURST_STARTS, Syntax.localTime());
    static final Setting<LocalDateTime> BURST_ENDS =
            new Setting<>(ThalwegOptions.BURST_ENDS, Syntax.localTime());
    static final Setting<Boolean> METRICS = new Setting<>(ThalwegOptions.METRICS, Syntax.flag());
    static final Setting<Integer> METRICS_MAX_STATES =
            new Setting<>(ThalwegOptions.METRICS_MAX_STATES, Syntax.count(0, Short.MAX_VALUE));
    static final Setting<Integer> BACKGROUND_THREADS =
            new Setting<>(ThalwegOptions.BACKGROUND_THREADS, Syntax.count(1, 256));
    static final Setting<String> NATIVE_LIBRARY_DIR =
            new Setting<>(ThalwegOptions.NATIVE_LIBRARY_DIR, Folders.LOCAL);

    /** Thalweg's own settings, in the order of the reference page. */
    static final List<Setting<?>> OWN =
            listOf(
                    MEMORY_MANAGED,
                    MEMORY_PER_SLOT,
                    MEMORY_PER_TASK_MANAGER,
                    MEMORY_WRITE_BUFFER,
                    MEMORY_OFF_HEAP,
                    LIST_ON_HEAP,
                    LOCAL_DIRS,
                    COMPRESSION,
                    TIERING,
                    REMOTE_DIR,
                    DISK_RESERVE,
                    LOCAL_QUOTA,
                    RESTORE_MODE,
                    TTL,
                    POINT_FILTERS,
                    ROW_FILTERS,
                    VALUE_CACHE,
                    VALUE_CACHE_ROWS,
                    BYPASS_HIT_RATIO,
                    JOIN_CACHE,
                    SEPARATION,
                    SEPARATION_THRESHOLD,
                    TUNER,
                    BURST_STARTS,
                    BURST_ENDS,
                    METRICS,
                    METRICS_MAX_STATES,
                    BACKGROUND_THREADS,
                    NATIVE_LIBRARY_DIR);

    /** Settings whose keys end in the name of a period. */
    static final List<Setting<?>> NUMBERED = listOf(BURST_STARTS, BURST_ENDS);

    /** Keys of other products that have nothing to do here. The description is the reason. */
    static final List<Setting<?>> IDLE =
            listOf(
                    idle(
                            GEMINI_PREFIX + "savepoint.external-sort.local-storage.enabled",
                            Syntax.flag(),
                            "Savepoints need no sort and write no temporary files."),
                    idle(
                            OMNI_PREFIX + "prefix-extractor.length",
                            Syntax.count(0),
                            "Filters cover the exact key, whatever its length."),
                    idle(
                            OMNI_PREFIX + "use-hash-memtable",
                            Syntax.flag(),
                            "Memory is always a hash table, for every state."),
                    idle(
                            OMNI_PREFIX + "use-merge",
                            Syntax.flag(),
                            "Filters and blind writes always spare a join the read of a new record's count."),
                    idle(
                            ROCKSDB_PREFIX + "options-factory",
                            ANY_TEXT,
                            "There is no RocksDB to configure, so the class is never loaded."));

    static final Setting<Boolean> INCREMENTAL =
            new Setting<>(CheckpointingOptions.INCREMENTAL_CHECKPOINTS, Syntax.flag());
    static final Setting<String> CHECKPOINT_DIR =
            new Setting<>(CheckpointingOptions.CHECKPOINTS_DIRECTORY, ANY_TEXT);
    static final Setting<Integer> TASK_SLOTS =
            new Setting<>(
                    TaskManagerOptions.NUM_TASK_SLOTS,
                    Syntax.count(Integer.MIN_VALUE, Integer.MAX_VALUE));

    /** Whether SQL state expires. The table API, which declares the key, may be absent. */
    static final Setting<Boolean> TABLE_TTL =
            new Setting<>(
                    ConfigOptions.key("table.exec.state.ttl").stringType().noDefaultValue(),
                    new Syntax<>("a duration", text -> text.matches(".*[1-9].*")));

    /** Flink's settings that bear on Thalweg's. */
    static final List<Setting<?>> FLINKS =
            listOf(INCREMENTAL, CHECKPOINT_DIR, TASK_SLOTS, TABLE_TTL);

    private Catalog() {}

    private static Setting<?> idle(String key, Syntax<?> syntax, String reason) {
        return new Setting<>(
                ConfigOptions.key(key).stringType().noDefaultValue().withDescription(reason),
                syntax);
    }

    private static List<Setting<?>> listOf(Setting<?>... settings) {
        return Collections.unmodifiableList(Arrays.asList(settings));
    }
}
