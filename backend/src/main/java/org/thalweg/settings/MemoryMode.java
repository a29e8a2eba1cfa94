package org.thalweg.settings;

import org.apache.flink.annotation.Internal;
import org.thalweg.ThalwegOptions;

/** Where a store's memory budget comes from, and so which stores share it. */
@Internal
public enum MemoryMode {
    /** The slot's share of Flink's managed memory. */
    MANAGED,
    FIXED_PER_SLOT,
    FIXED_PER_TASK_MANAGER,
    /** A budget for each store: the write buffer plus the off-heap size. */
    PER_STORE;

    /** The precedence is RocksDB's, whose keys these options take over. */
    static MemoryMode of(TypedConfig config) {
        if (config.get(Catalog.MEMORY_PER_SLOT).isPresent()) {
            return FIXED_PER_SLOT;
        }
        if (config.get(Catalog.MEMORY_MANAGED, ThalwegOptions.MEMORY_MANAGED)) {
            return MANAGED;
        }
        return config.get(Catalog.MEMORY_PER_TASK_MANAGER).isPresent()
                ? FIXED_PER_TASK_MANAGER
                : PER_STORE;
    }
}
