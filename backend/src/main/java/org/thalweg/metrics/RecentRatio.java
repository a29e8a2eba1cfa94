package org.thalweg.metrics;

import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.util.clock.Clock;

/**
 * The ratio of two counters over the last minute or two, or since the last reading if that is
 * longer ago. A ratio of totals would hide today's trouble behind last month's calm.
 */
final class RecentRatio implements Gauge<Double> {
    private static final long WINDOW_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final Readings readings;
    private final ToLongFunction<Map<String, Long>> part;
    private final ToLongFunction<Map<String, Long>> whole;
    private final Clock clock;

    private Map<String, Long> baseline;
    private Map<String, Long> nextBaseline;
    private long nextBaselineNanos;
    private double ratio;

    RecentRatio(
            Readings readings,
            ToLongFunction<Map<String, Long>> part,
            ToLongFunction<Map<String, Long>> whole,
            Clock clock) {
        this.readings = readings;
        this.part = part;
        this.whole = whole;
        this.clock = clock;
        this.baseline = readings.read();
        this.nextBaseline = baseline;
        this.nextBaselineNanos = clock.relativeTimeNanos();
    }

    /** While nothing happens, the ratio keeps its last value. */
    @Override
    public synchronized Double getValue() {
        Map<String, Long> now = readings.read();
        long nanos = clock.relativeTimeNanos();
        if (nanos - nextBaselineNanos >= WINDOW_NANOS) {
            baseline = nextBaseline;
            nextBaseline = now;
            nextBaselineNanos = nanos;
        }
        long events = whole.applyAsLong(now) - whole.applyAsLong(baseline);
        if (events > 0) {
            ratio = (double) (part.applyAsLong(now) - part.applyAsLong(baseline)) / events;
        }
        return ratio;
    }
}
