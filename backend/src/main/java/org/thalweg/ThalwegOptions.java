package org.thalweg;

import static org.apache.flink.configuration.ConfigOptions.key;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.MemorySize;

/**
 * Thalweg's options. The keys of Gemini, OmniStateStore and RocksDB are their fallbacks, so that a
 * file written for one of those keeps working. {@code docs/configuration.md} is generated from
 * these declarations.
 */
@PublicEvolving
public final class ThalwegOptions {
    public static final String PREFIX = "state.backend.thalweg.";
    public static final String GEMINI_PREFIX = "state.backend.gemini.";
    public static final String ROCKSDB_PREFIX = "state.backend.rocksdb.";
    public static final String OMNI_PREFIX = ROCKSDB_PREFIX + "falcon.";

    /** Which files are compressed. */
    public enum Compression {
        NONE,
        COMPACTED,
        ALL
    }

    /** Whether a restored task waits for its files. */
    public enum RestoreMode {
        EAGER,
        LAZY
    }

    /** Which states keep their large values apart from their keys. */
    public enum Separation {
        NEVER,
        ALWAYS,
        AUTO
    }

    /** What the tuner may change. */
    public enum TunerMode {
        DISABLED,
        MONITORING,
        ACTIVE,
        FORCEFUL
    }

    public static final ConfigOption<Boolean> MEMORY_MANAGED =
            key(PREFIX + "memory.managed")
                    .booleanType()
                    .defaultValue(true)
                    .withFallbackKeys(
                            GEMINI_PREFIX + "memory.managed", ROCKSDB_PREFIX + "memory.managed")
                    .withDescription(
                            "Whether the memory budget is the slot's share of Flink's managed memory. All stores in a slot share it.");

    public static final ConfigOption<MemorySize> MEMORY_PER_SLOT =
            key(PREFIX + "memory.fixed-per-slot")
                    .memoryType()
                    .noDefaultValue()
                    .withFallbackKeys(ROCKSDB_PREFIX + "memory.fixed-per-slot")
                    .withDescription(
                            "A fixed budget for each slot, outside managed memory. It overrides every other memory option.");

    public static final ConfigOption<MemorySize> MEMORY_PER_TASK_MANAGER =
            key(PREFIX + "memory.fixed-per-tm")
                    .memoryType()
                    .noDefaultValue()
                    .withFallbackKeys(ROCKSDB_PREFIX + "memory.fixed-per-tm")
                    .withDescription(
                            "When memory is not managed: one fixed budget that all slots of a TaskManager share.");

    public static final ConfigOption<MemorySize> MEMORY_WRITE_BUFFER =
            key(PREFIX + "memory.write-buffer")
                    .memoryType()
                    .defaultValue(MemorySize.ofMebiBytes(128))
                    .withFallbackKeys(GEMINI_PREFIX + "total.writebuffer.size")
                    .withDescription(
                            "When memory is neither managed nor fixed, each store's budget is this plus `memory.off-heap`. If you set it, it is also the most that changed rows may hold.");

    public static final ConfigOption<MemorySize> MEMORY_OFF_HEAP =
            key(PREFIX + "memory.off-heap")
                    .memoryType()
                    .noDefaultValue()
                    .withFallbackKeys(GEMINI_PREFIX + "offheap.size")
                    .withDescription(
                            "When memory is neither managed nor fixed: each store's memory for everything but changed rows. Unset, as much as the write buffer.");

    public static final ConfigOption<MemorySize> LIST_ON_HEAP =
            key(PREFIX + "memory.list-on-heap")
                    .memoryType()
                    .noDefaultValue()
                    .withDescription(
                            "The largest list, in serialised bytes, that `ListState.get` brings to the Java heap whole. A larger one is streamed. Unset, a sixteenth of the heap.");

    public static final ConfigOption<List<String>> LOCAL_DIRS =
            key(PREFIX + "local.dirs")
                    .stringType()
                    .asList()
                    .noDefaultValue()
                    .withFallbackKeys(GEMINI_PREFIX + "local.dir", ROCKSDB_PREFIX + "localdir")
                    .withDescription(
                            "Folders for working files. Each store uses one of them. Unset, the TaskManager's working directory.");

    public static final ConfigOption<Compression> COMPRESSION =
            key(PREFIX + "compression")
                    .enumType(Compression.class)
                    .defaultValue(Compression.COMPACTED)
                    .withFallbackKeys(OMNI_PREFIX + "l0-l1-use-lz4")
                    .withDescription(
                            "Which files are compressed with LZ4: none, those that compaction writes, or freshly flushed ones too. Unset, the tuner chooses ALL for a state whose files are seldom read, and NONE for the others.");

    public static final ConfigOption<Boolean> TIERING =
            key(PREFIX + "tiering.enabled")
                    .booleanType()
                    .defaultValue(true)
                    .withFallbackKeys(GEMINI_PREFIX + "file.cache.type")
                    .withDescription(
                            "Whether files move to remote storage when the local disk runs short. Without it, a full disk fails the task.");

    public static final ConfigOption<String> REMOTE_DIR =
            key(PREFIX + "tiering.remote-dir")
                    .stringType()
                    .noDefaultValue()
                    .withDescription(
                            "Where such files go, on any Flink file system. Unset, a folder under `execution.checkpointing.dir`; with neither, the job runs on local disk alone.");

    public static final ConfigOption<MemorySize> DISK_RESERVE =
            key(PREFIX + "tiering.reserve")
                    .memoryType()
                    .defaultValue(MemorySize.ofMebiBytes(2048))
                    .withFallbackKeys(GEMINI_PREFIX + "file.cache.preserved-space")
                    .withDescription(
                            "Files move to remote storage when the local disk has less free space than this.");

    public static final ConfigOption<MemorySize> LOCAL_QUOTA =
            key(PREFIX + "tiering.local-quota")
                    .memoryType()
                    .noDefaultValue()
                    .withDescription(
                            "The most local disk space for the stores that share one memory budget, by default those of a slot. Unset, only the reserve limits them.");

    public static final ConfigOption<RestoreMode> RESTORE_MODE =
            key(PREFIX + "restore.mode")
                    .enumType(RestoreMode.class)
                    .defaultValue(RestoreMode.EAGER)
                    .withFallbackKeys(GEMINI_PREFIX + "file.cache.download.type")
                    .withDescription(
                            "EAGER downloads a checkpoint's files before the first record. LAZY processes records at once and downloads in the background.");

    public static final ConfigOption<Duration> TTL =
            key(PREFIX + "ttl.ms")
                    .durationType()
                    .noDefaultValue()
                    .withFallbackKeys(GEMINI_PREFIX + "ttl.ms")
                    .withDescription(
                            "A time to live for every keyed state that user code declares without one. A change applies to new writes. It cannot be combined with `table.exec.state.ttl`.");

    public static final ConfigOption<Boolean> POINT_FILTERS =
            key(PREFIX + "filter.point-reads")
                    .booleanType()
                    .defaultValue(true)
                    .withFallbackKeys(OMNI_PREFIX + "use-partition-filter")
                    .withDescription(
                            "Whether filters spare the read of an absent value or map entry a trip to the files.");

    public static final ConfigOption<Boolean> ROW_FILTERS =
            key(PREFIX + "filter.map-scans")
                    .booleanType()
                    .defaultValue(true)
                    .withFallbackKeys(OMNI_PREFIX + "use-range-filter")
                    .withDescription(
                            "Whether filters spare the scan of a map the files that do not hold it.");

    public static final ConfigOption<Boolean> VALUE_CACHE =
            key(PREFIX + "cache.values")
                    .booleanType()
                    .defaultValue(true)
                    .withFallbackKeys(OMNI_PREFIX + "use-state-cache")
                    .withDescription(
                            "Whether values stay in memory after they were flushed or read from a file.");

    public static final ConfigOption<Long> VALUE_CACHE_ROWS =
            key(PREFIX + "cache.max-values")
                    .longType()
                    .noDefaultValue()
                    .withFallbackKeys(OMNI_PREFIX + "state-cache-sizeLimit")
                    .withDescription(
                            "The most such values per TaskManager, divided evenly among its slots. Unset, only the memory budget limits them, which is faster.");

    public static final ConfigOption<Double> BYPASS_HIT_RATIO =
            key(PREFIX + "cache.bypass-hit-ratio")
                    .doubleType()
                    .defaultValue(0.1)
                    .withFallbackKeys(OMNI_PREFIX + "state-cache-bypass-hitRatio")
                    .withDescription(
                            "While a state's hit ratio is below this, only a sample of what it reads from files is kept. The cache comes back when the ratio does. The default applies only once memory is full.");

    public static final ConfigOption<Boolean> JOIN_CACHE =
            key(PREFIX + "cache.joins")
                    .booleanType()
                    .defaultValue(true)
                    .withFallbackKeys(OMNI_PREFIX + "use-opt-join")
                    .withDescription(
                            "Whether the maps of SQL's streaming joins are kept whole in memory, so that probing a hot key reads no file.");

    public static final ConfigOption<Separation> SEPARATION =
            key(PREFIX + "separation.mode")
                    .enumType(Separation.class)
                    .defaultValue(Separation.AUTO)
                    .withFallbackKeys(GEMINI_PREFIX + "kv.separate.mode")
                    .withDescription(
                            "Which states keep large values in files of their own, which compaction does not copy again. With AUTO, the engine decides for each state.");

    public static final ConfigOption<MemorySize> SEPARATION_THRESHOLD =
            key(PREFIX + "separation.threshold")
                    .memoryType()
                    .defaultValue(new MemorySize(200))
                    .withFallbackKeys(GEMINI_PREFIX + "kv.separate.value.size.threshold")
                    .withDescription(
                            "The size from which a value counts as large. The tuner moves it unless you set it.");

    public static final ConfigOption<TunerMode> TUNER =
            key(PREFIX + "tuner.mode")
                    .enumType(TunerMode.class)
                    .defaultValue(TunerMode.ACTIVE)
                    .withFallbackKeys(GEMINI_PREFIX + "auto-tune.mode")
                    .withDescription(
                            "MONITORING logs advice and changes nothing. ACTIVE tunes what you did not set. FORCEFUL also tunes what you set.");

    public static final ConfigOption<Map<String, String>> BURST_STARTS =
            key(PREFIX + "tuner.burst.start")
                    .mapType()
                    .noDefaultValue()
                    .withFallbackKeys(GEMINI_PREFIX + "auto-tune.burst.start")
                    .withDescription(
                            "The start of period N, in the TaskManager's time zone. In such a period, throughput comes before CPU and disk use. It needs the tuner.");

    public static final ConfigOption<Map<String, String>> BURST_ENDS =
            key(PREFIX + "tuner.burst.end")
                    .mapType()
                    .noDefaultValue()
                    .withFallbackKeys(GEMINI_PREFIX + "auto-tune.burst.end")
                    .withDescription(
                            "The end of period N, which must lie after its start. Unset, the period does not end.");

    public static final ConfigOption<Boolean> METRICS =
            key(PREFIX + "metrics.enabled")
                    .booleanType()
                    .defaultValue(true)
                    .withDescription("Whether each store reports metrics through Flink.");

    public static final ConfigOption<Integer> METRICS_MAX_STATES =
            key(PREFIX + "metrics.max-states")
                    .intType()
                    .defaultValue(10)
                    .withDescription(
                            "How many states of a store get metrics of their own, in the order of their registration. The store's totals cover all states.");

    public static final ConfigOption<Integer> BACKGROUND_THREADS =
            key(PREFIX + "background-threads")
                    .intType()
                    .noDefaultValue()
                    .withDescription(
                            "Threads per TaskManager for each of flushing, compaction and transfer. The first store to start decides. Unset, half the cores, at least 2 and at most 8.");

    public static final ConfigOption<String> NATIVE_LIBRARY_DIR =
            key(PREFIX + "native-library-dir")
                    .stringType()
                    .noDefaultValue()
                    .withDescription(
                            "A folder to unpack the native library into. Set it where the temporary folders are read-only or mounted `noexec`.");

    private ThalwegOptions() {}
}
