package org.thalweg.metrics;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.util.clock.Clock;
import org.apache.flink.util.clock.SystemClock;
import org.thalweg.settings.ThalwegSettings;
import org.thalweg.text.Printable;

/**
 * One store's gauges, under {@code thalweg} in its operator's metric group. They take their names
 * from the engine's counters, and cost nothing until a reporter reads them.
 */
@Internal
public final class StoreMetrics implements AutoCloseable {
    /** Each of these is multiplied by the number of states, so the rest stay totals. */
    static final List<String> PER_STATE =
            Arrays.asList("local_bytes", "remote_bytes", "reads", "writes", "file_reads");

    private final MetricGroup group;
    private final int maxStates;
    private final Clock clock;
    private final Readings store;
    private final Readings memory;
    private final Map<String, Readings> states = new ConcurrentHashMap<>();

    /**
     * Call it once the store has restored: Flink keeps the first gauge of a name, which would be
     * that of a failed attempt.
     *
     * @param counters the store's counters; called from any thread until {@link #close}
     * @param memoryUsage the bytes charged to the store's budget, by purpose; likewise
     */
    public static StoreMetrics register(
            MetricGroup operator,
            ThalwegSettings settings,
            Supplier<Map<String, Long>> counters,
            Supplier<Map<String, Long>> memoryUsage,
            long budgetBytes) {
        return new StoreMetrics(
                operator, settings, counters, memoryUsage, budgetBytes, SystemClock.getInstance());
    }

    StoreMetrics(
            MetricGroup operator,
            ThalwegSettings settings,
            Supplier<Map<String, Long>> counters,
            Supplier<Map<String, Long>> memoryUsage,
            long budgetBytes,
            Clock clock) {
        this.group =
                settings.metrics() ? operator.addGroup("thalweg") : new UnregisteredMetricsGroup();
        this.maxStates = settings.metricsMaxStates();
        this.clock = clock;
        this.store = new Readings(counters);
        this.memory = new Readings(memoryUsage);
        registerTotals();
        registerMemory(budgetBytes);
    }

    private void registerTotals() {
        addCounters(group, store, store.read().keySet());
        addHitRatio(group, store);
        group.gauge(
                "file_reads_per_read",
                new RecentRatio(store, sumOf("file_reads"), sumOf("reads"), clock));
        group.gauge(
                "filter_skip_ratio",
                new RecentRatio(
                        store, sumOf("filter_skips"), sumOf("filter_skips", "file_reads"), clock));
        group.gauge("largest_state", (Gauge<String>) this::largestState);
        group.gauge(
                "largest_state_bytes",
                (Gauge<Long>)
                        () ->
                                states.values().stream()
                                        .mapToLong(StoreMetrics::bytes)
                                        .max()
                                        .orElse(0));
    }

    private void registerMemory(long budgetBytes) {
        MetricGroup memoryGroup = group.addGroup("memory");
        memoryGroup.gauge("budget_bytes", (Gauge<Long>) () -> budgetBytes);
        memoryGroup.gauge(
                "used_bytes",
                (Gauge<Long>)
                        () -> memory.read().values().stream().mapToLong(Long::longValue).sum());
        for (String purpose : memory.read().keySet()) {
            memoryGroup.gauge(purpose + "_bytes", (Gauge<Long>) () -> memory.read(purpose));
        }
    }

    /** Adds a state or timer queue, on the task's thread. A name that is known changes nothing. */
    public void addState(String name, Supplier<Map<String, Long>> counters) {
        if (states.containsKey(name)) {
            return;
        }
        Readings readings = new Readings(counters);
        states.put(name, readings);
        if (states.size() <= maxStates) {
            MetricGroup stateGroup = group.addGroup("state", Printable.of(name));
            addCounters(stateGroup, readings, PER_STATE);
            addHitRatio(stateGroup, readings);
        }
    }

    private static void addCounters(MetricGroup group, Readings readings, Iterable<String> names) {
        for (String name : names) {
            group.gauge(name, (Gauge<Long>) () -> readings.read(name));
        }
    }

    private void addHitRatio(MetricGroup target, Readings readings) {
        target.gauge("hit_ratio", new RecentRatio(readings, sumOf("hits"), sumOf("reads"), clock));
    }

    private String largestState() {
        String largest = "";
        long mostBytes = 0;
        for (Map.Entry<String, Readings> state : states.entrySet()) {
            long bytes = bytes(state.getValue());
            if (bytes > mostBytes) {
                mostBytes = bytes;
                largest = state.getKey();
            }
        }
        return Printable.of(largest);
    }

    private static long bytes(Readings state) {
        return sumOf("local_bytes", "remote_bytes").applyAsLong(state.read());
    }

    private static ToLongFunction<Map<String, Long>> sumOf(String... names) {
        return values ->
                Arrays.stream(names).mapToLong(name -> values.getOrDefault(name, 0L)).sum();
    }

    /** After this returns, no gauge calls the engine again, so the store may be freed. */
    @Override
    public void close() {
        store.close();
        memory.close();
        states.values().forEach(Readings::close);
    }
}
