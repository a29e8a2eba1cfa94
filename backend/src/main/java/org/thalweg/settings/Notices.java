package org.thalweg.settings;

import static org.thalweg.ThalwegOptions.GEMINI_PREFIX;
import static org.thalweg.ThalwegOptions.OMNI_PREFIX;
import static org.thalweg.ThalwegOptions.PREFIX;
import static org.thalweg.ThalwegOptions.ROCKSDB_PREFIX;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.thalweg.ThalwegOptions;
import org.thalweg.ThalwegOptions.Separation;
import org.thalweg.ThalwegOptions.TunerMode;

/**
 * What a user should hear about a valid configuration: keys that are unknown, idle or overruled.
 */
final class Notices {
    private static final Logger LOG = LoggerFactory.getLogger(Notices.class);
    private static final int MOST_REMEMBERED = 10_000;

    /** Flink builds the backend anew for every task, and each would repeat the same lines. */
    private static final Set<String> LOGGED = ConcurrentHashMap.newKeySet();

    private final TypedConfig config;
    private final List<String> warnings = new ArrayList<>();
    private final List<String> remarks = new ArrayList<>();

    Notices(TypedConfig config) {
        this.config = config;
        noteUnknownKeys();
        Catalog.OWN.forEach(this::noteOverruledKeys);
        Catalog.IDLE.forEach(setting -> noteIdle(setting, setting.description()));
        noteMemory();
        noteFeatures();
    }

    List<String> all() {
        return Stream.concat(warnings.stream(), remarks.stream()).collect(Collectors.toList());
    }

    void logOnce() {
        if (LOGGED.size() > MOST_REMEMBERED) {
            LOGGED.clear();
        }
        warnings.stream().filter(LOGGED::add).forEach(line -> LOG.warn("[THALWEG] {}", line));
        remarks.stream().filter(LOGGED::add).forEach(line -> LOG.info("[THALWEG] {}", line));
    }

    private void noteUnknownKeys() {
        List<String> known =
                Stream.concat(Catalog.OWN.stream(), Catalog.IDLE.stream())
                        .flatMap(setting -> setting.keys().stream())
                        .collect(Collectors.toList());
        List<String> rocksDbKeys = new ArrayList<>();
        for (String key : config.keys()) {
            if (known.contains(key) || isNumbered(key)) {
                continue;
            }
            if (Stream.of(PREFIX, GEMINI_PREFIX, OMNI_PREFIX).anyMatch(key::startsWith)) {
                warnings.add(
                        "Ignoring the unknown key '"
                                + key
                                + "'. The nearest known key is '"
                                + nearest(key, known)
                                + "'.");
            } else if (key.startsWith(ROCKSDB_PREFIX)) {
                rocksDbKeys.add(key);
            }
        }
        if (!rocksDbKeys.isEmpty()) {
            remarks.add(
                    "These keys tune RocksDB and have no effect here: "
                            + String.join(", ", rocksDbKeys)
                            + ".");
        }
    }

    private static boolean isNumbered(String key) {
        return Catalog.NUMBERED.stream()
                .flatMap(setting -> setting.keys().stream())
                .anyMatch(stem -> key.startsWith(stem + "."));
    }

    /** The prefix only breaks ties, since a right name under the wrong one is a common slip. */
    private static String nearest(String key, List<String> known) {
        LevenshteinDistance distance = LevenshteinDistance.getDefaultInstance();
        return Collections.min(
                known,
                Comparator.<String>comparingInt(other -> distance.apply(name(key), name(other)))
                        .thenComparingInt(other -> distance.apply(key, other)));
    }

    private static String name(String key) {
        return key.replace(OMNI_PREFIX, "")
                .replaceFirst("^state\\.backend\\.\\w+\\.", "")
                .toLowerCase(Locale.ROOT);
    }

    private <T> void noteOverruledKeys(Setting<T> setting) {
        List<TypedValue> values = config.allTyped(setting);
        for (TypedValue value : values) {
            if (!config.get(setting)
                    .equals(Optional.of(value.parse(setting.syntax(value.key()))))) {
                warnings.add(value + " is overruled by " + values.get(0) + ".");
            }
        }
    }

    private void noteMemory() {
        MemoryMode mode = MemoryMode.of(config);
        if (mode == MemoryMode.PER_STORE) {
            return;
        }
        String reason =
                mode == MemoryMode.MANAGED
                        ? "The budget is managed memory until "
                                + ThalwegOptions.MEMORY_MANAGED.key()
                                + " is false."
                        : "The budget is set by "
                                + config.typed(
                                                mode == MemoryMode.FIXED_PER_SLOT
                                                        ? Catalog.MEMORY_PER_SLOT
                                                        : Catalog.MEMORY_PER_TASK_MANAGER)
                                        .get()
                                + ".";
        noteIdle(Catalog.MEMORY_WRITE_BUFFER, reason);
        noteIdle(Catalog.MEMORY_OFF_HEAP, reason);
        if (mode != MemoryMode.FIXED_PER_TASK_MANAGER) {
            noteIdle(Catalog.MEMORY_PER_TASK_MANAGER, reason);
        }
        if (mode == MemoryMode.FIXED_PER_SLOT && is(Catalog.MEMORY_MANAGED, true)) {
            noteIdle(Catalog.MEMORY_MANAGED, reason);
        }
    }

    private void noteFeatures() {
        if (is(Catalog.TIERING, false)) {
            noteIdle(Catalog.REMOTE_DIR, "Tiering is off.");
            noteIdle(Catalog.DISK_RESERVE, "Tiering is off.");
        }
        if (is(Catalog.SEPARATION, Separation.NEVER)) {
            noteIdle(Catalog.SEPARATION_THRESHOLD, "Key-value separation is off.");
        }
        if (is(Catalog.VALUE_CACHE, false)) {
            noteIdle(Catalog.VALUE_CACHE_ROWS, "The value cache is off.");
        } else {
            config.typed(Catalog.VALUE_CACHE_ROWS)
                    .ifPresent(
                            limit ->
                                    remarks.add(
                                            limit
                                                    + " limits the value cache. Removing it is faster: the cache is not on the Java heap, and the memory budget already bounds it."));
        }
        for (TypedValue start : config.numbered(Catalog.BURST_STARTS).values()) {
            remarks.add(
                    is(Catalog.TUNER, TunerMode.MONITORING)
                            ? start + " has no effect. The tuner is only monitoring."
                            : start
                                    + " is read in each TaskManager's time zone. This process has "
                                    + ZoneId.systemDefault()
                                    + ".");
        }
    }

    private <T> boolean is(Setting<T> setting, T value) {
        return config.get(setting).equals(Optional.of(value));
    }

    private void noteIdle(Setting<?> setting, String reason) {
        config.typed(setting).ifPresent(value -> remarks.add(value + " has no effect. " + reason));
    }
}
