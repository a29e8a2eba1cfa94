package org.thalweg.metrics;

import java.util.Map;
import java.util.function.Supplier;
import javax.annotation.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A set of the engine's counters, read on demand from any thread. Reporters may go on asking after
 * the store is gone, so once closed it answers with the last values and leaves the engine alone.
 */
final class Readings {
    private static final Logger LOG = LoggerFactory.getLogger(Readings.class);

    private @Nullable Supplier<Map<String, Long>> source;
    private Map<String, Long> latest;

    Readings(Supplier<Map<String, Long>> source) {
        this.source = source;
        this.latest = source.get();
    }

    synchronized Map<String, Long> read() {
        if (source != null) {
            try {
                latest = source.get();
            } catch (RuntimeException e) {
                // The task reports a failed store; thrown here, it would spoil a whole scrape.
                LOG.debug("Could not read the engine's counters", e);
            }
        }
        return latest;
    }

    long read(String name) {
        return read().getOrDefault(name, 0L);
    }

    /** Waits for a read in progress. */
    synchronized void close() {
        latest = read();
        source = null;
    }
}
