package org.thalweg.settings;

import java.io.Serializable;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.core.fs.Path;
import org.thalweg.ThalwegOptions;
import org.thalweg.ThalwegOptions.RestoreMode;

/**
 * The settings in force: immutable, and valid once constructed. Each accessor parses its value
 * anew, so read them when a store opens and not for each record.
 */
@Internal
public final class ThalwegSettings implements Serializable {
    private static final long serialVersionUID = 1L;

    private final TypedConfig config;

    private ThalwegSettings(TypedConfig config) {
        this.config = config;
        Stream.of(Catalog.OWN, Catalog.IDLE, Catalog.FLINKS)
                .flatMap(List::stream)
                .forEach(this::checkValues);
        BurstPeriod.allIn(config);
        if (ttlMillis().isPresent() && config.get(Catalog.TABLE_TTL).orElse(false)) {
            throw config.typed(Catalog.TTL)
                    .get()
                    .contradicts(
                            config.typed(Catalog.TABLE_TTL).get(),
                            "Keep the first for a DataStream job, or the second for SQL.");
        }
        new Notices(config).logOnce();
    }

    public static ThalwegSettings defaults() {
        return from(new Configuration());
    }

    /**
     * Reads the settings, and logs keys that are unknown or have no effect.
     *
     * @throws IllegalConfigurationException for a bad value or a contradiction
     */
    public static ThalwegSettings from(ReadableConfig config) {
        return new ThalwegSettings(new TypedConfig(config));
    }

    /** These settings, with whatever they leave unset taken from {@code base}. */
    public ThalwegSettings over(ReadableConfig base) {
        return new ThalwegSettings(config.over(base));
    }

    private void checkValues(Setting<?> setting) {
        config.allTyped(setting).forEach(value -> value.parse(setting.syntax(value.key())));
    }

    public MemoryMode memoryMode() {
        return MemoryMode.of(config);
    }

    /**
     * The size of the budget. For managed memory, it is the size to use where Flink grants none.
     */
    public long memoryBytes() {
        MemoryMode mode = memoryMode();
        if (mode == MemoryMode.FIXED_PER_SLOT) {
            return config.get(Catalog.MEMORY_PER_SLOT).get().getBytes();
        }
        if (mode == MemoryMode.FIXED_PER_TASK_MANAGER) {
            return config.get(Catalog.MEMORY_PER_TASK_MANAGER).get().getBytes();
        }
        MemorySize writeBuffer =
                config.get(Catalog.MEMORY_WRITE_BUFFER, ThalwegOptions.MEMORY_WRITE_BUFFER);
        return writeBuffer.add(config.get(Catalog.MEMORY_OFF_HEAP).orElse(writeBuffer)).getBytes();
    }

    /** The size above which a list is streamed, in the JVM that asks. */
    public long heapListBytes() {
        return bytes(Catalog.LIST_ON_HEAP).orElse(Runtime.getRuntime().maxMemory() / 16);
    }

    /** Absolute paths; none if the TaskManager's working directory is to be used. */
    public List<String> localFolders() {
        return config.get(Catalog.LOCAL_DIRS).orElse(Collections.emptyList());
    }

    public boolean tiering() {
        return config.get(Catalog.TIERING, ThalwegOptions.TIERING);
    }

    /** The folder that holds each store's own remote folder; none if tiering is off or has none. */
    public Optional<Path> remoteFolder() {
        if (!tiering()) {
            return Optional.empty();
        }
        Optional<Path> chosen = config.get(Catalog.REMOTE_DIR).map(Path::new);
        return chosen.isPresent()
                ? chosen
                : config.get(Catalog.CHECKPOINT_DIR).map(folder -> new Path(folder, "thalweg"));
    }

    public RestoreMode restoreMode() {
        return config.get(Catalog.RESTORE_MODE, ThalwegOptions.RESTORE_MODE);
    }

    /** Unlike Flink's default, checkpoints are incremental unless the user says otherwise. */
    public boolean incremental() {
        return config.get(Catalog.INCREMENTAL).orElse(true);
    }

    /** The lifetime of state that user code declares without a TTL. */
    public OptionalLong ttlMillis() {
        Duration ttl = config.get(Catalog.TTL).orElse(Duration.ZERO);
        return ttl.isZero() ? OptionalLong.empty() : OptionalLong.of(ttl.toMillis());
    }

    public boolean joinCache() {
        return config.get(Catalog.JOIN_CACHE, ThalwegOptions.JOIN_CACHE);
    }

    public boolean metrics() {
        return config.get(Catalog.METRICS, ThalwegOptions.METRICS);
    }

    public int metricsMaxStates() {
        return config.get(Catalog.METRICS_MAX_STATES, ThalwegOptions.METRICS_MAX_STATES);
    }

    public Optional<String> nativeLibraryFolder() {
        return config.get(Catalog.NATIVE_LIBRARY_DIR);
    }

    /** Threads for each kind of background work, on the machine that asks. */
    public int backgroundThreads() {
        int halfTheCores = Runtime.getRuntime().availableProcessors() / 2;
        return config.get(Catalog.BACKGROUND_THREADS)
                .orElse(Math.max(2, Math.min(8, halfTheCores)));
    }

    /**
     * The engine's options by its own names. Only what the user set is here, which tells the tuner
     * what to leave alone. Call it on the TaskManager, whose time zone the burst periods take.
     */
    public Map<String, String> engineOptions() {
        return engineOptions(ZoneId.systemDefault());
    }

    Map<String, String> engineOptions(ZoneId zone) {
        Map<String, Optional<?>> values = new TreeMap<>();
        values.put("point_filters", config.get(Catalog.POINT_FILTERS));
        values.put("row_filters", config.get(Catalog.ROW_FILTERS));
        values.put("value_cache", config.get(Catalog.VALUE_CACHE));
        values.put(
                "value_cache_rows",
                config.get(Catalog.VALUE_CACHE_ROWS).map(this::shareOfOneBudget));
        values.put("bypass_hit_ratio", config.get(Catalog.BYPASS_HIT_RATIO));
        values.put("compression", config.get(Catalog.COMPRESSION));
        values.put("tiering", config.get(Catalog.TIERING));
        values.put("reserve_bytes", bytes(Catalog.DISK_RESERVE));
        values.put("local_quota_bytes", bytes(Catalog.LOCAL_QUOTA));
        values.put("separation", config.get(Catalog.SEPARATION));
        values.put("separation_threshold_bytes", bytes(Catalog.SEPARATION_THRESHOLD));
        values.put("tuner", config.get(Catalog.TUNER));
        if (memoryMode() == MemoryMode.PER_STORE) {
            values.put("write_buffer_bytes", bytes(Catalog.MEMORY_WRITE_BUFFER));
        }
        String bursts =
                BurstPeriod.allIn(config).stream()
                        .map(period -> period.epochMillis(zone))
                        .collect(Collectors.joining(","));
        values.put("bursts", Optional.of(bursts).filter(periods -> !periods.isEmpty()));

        Map<String, String> options = new TreeMap<>();
        values.forEach(
                (name, value) ->
                        value.ifPresent(
                                set -> options.put(name, set.toString().toLowerCase(Locale.ROOT))));
        return options;
    }

    private Optional<Long> bytes(Setting<MemorySize> setting) {
        return config.get(setting).map(MemorySize::getBytes);
    }

    private long shareOfOneBudget(long perTaskManager) {
        return memoryMode() == MemoryMode.FIXED_PER_TASK_MANAGER
                ? perTaskManager
                : perTaskManager / Math.max(1, config.get(Catalog.TASK_SLOTS).orElse(1));
    }

    List<String> notices() {
        return new Notices(config).all();
    }

    @Override
    public String toString() {
        return "memory "
                + memoryMode()
                + (memoryMode() == MemoryMode.MANAGED ? "" : " " + new MemorySize(memoryBytes()))
                + ", incremental "
                + incremental()
                + ", local folders "
                + localFolders()
                + ", engine options "
                + engineOptions();
    }
}
