package org.thalweg.bench.job;

import java.io.Serializable;
import org.apache.flink.configuration.ReadableConfig;
import org.thalweg.bench.harness.BenchOptions;

/** How many events a job gets, and when they happen. */
public record Schedule(
        long events, int eventsPerMillisecond, boolean failMidway, boolean showProgress)
        implements Serializable {
    /** 2025-01-01T00:00:00Z. */
    private static final long START_MILLIS = 1_735_689_600_000L;

    public static Schedule of(ReadableConfig config) {
        return new Schedule(
                config.get(BenchOptions.SIZE),
                config.get(BenchOptions.EVENTS_PER_MILLISECOND),
                config.get(BenchOptions.FAIL_MIDWAY),
                config.get(BenchOptions.SHOW_PROGRESS));
    }

    public long millisOf(long event) {
        return START_MILLIS + event / eventsPerMillisecond;
    }
}
