package org.thalweg.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.util.clock.ManualClock;
import org.junit.jupiter.api.Test;
import org.thalweg.ThalwegOptions;
import org.thalweg.settings.ThalwegSettings;

class StoreMetricsTest {
    private final Gauges gauges = new Gauges();
    private final ManualClock clock = new ManualClock();
    private final Map<String, Long> counters =
            new HashMap<>(Map.of("reads", 0L, "hits", 0L, "file_reads", 0L, "filter_skips", 0L));
    private final AtomicInteger engineCalls = new AtomicInteger();
    private boolean failed;

    private StoreMetrics register(Configuration config) {
        return new StoreMetrics(
                gauges,
                ThalwegSettings.from(config),
                this::readCounters,
                () -> Map.of("index", 30L, "filters", 12L),
                100,
                clock);
    }

    private Map<String, Long> readCounters() {
        engineCalls.incrementAndGet();
        if (failed) {
            throw new IllegalStateException("the store has failed");
        }
        return Map.copyOf(counters);
    }

    @Test
    void reportsCountersRatiosAndMemory() {
        register(new Configuration());
        counters.putAll(Map.of("reads", 100L, "hits", 75L, "file_reads", 10L, "filter_skips", 90L));

        assertThat(gauges.count("reads")).isEqualTo(100);
        assertThat(gauges.value("hit_ratio")).isEqualTo(0.75);
        assertThat(gauges.value("file_reads_per_read")).isEqualTo(0.1);
        assertThat(gauges.value("filter_skip_ratio")).isEqualTo(0.9);
        assertThat(gauges.count("memory.index_bytes")).isEqualTo(30);
        assertThat(gauges.count("memory.used_bytes")).isEqualTo(42);
        assertThat(gauges.count("memory.budget_bytes")).isEqualTo(100);
    }

    @Test
    void ratiosForgetTheDistantPastAndHoldWhileIdle() {
        register(new Configuration());
        assertThat(gauges.value("hit_ratio")).isEqualTo(0.0);
        counters.putAll(Map.of("reads", 1_000_000L, "hits", 1_000_000L));
        clock.advanceTime(Duration.ofMinutes(1));
        assertThat(gauges.value("hit_ratio")).isEqualTo(1.0);

        counters.putAll(Map.of("reads", 1_000_100L, "hits", 1_000_010L));
        for (int minute = 0; minute < 4; minute++) {
            clock.advanceTime(Duration.ofMinutes(1));
            assertThat(gauges.value("hit_ratio")).isEqualTo(0.1);
        }
    }

    @Test
    void staysSmallWithAHundredStatesAndStillNamesTheLargest() {
        StoreMetrics metrics = register(new Configuration());
        int withoutStates = gauges.names().size();
        for (long i = 0; i < 100; i++) {
            Map<String, Long> sizes = Map.of("local_bytes", i, "remote_bytes", i == 77 ? 1000L : 0);
            metrics.addState("s" + i, () -> sizes);
            metrics.addState("s0", Map::of);
        }

        assertThat(gauges.names()).hasSize(withoutStates + 60);
        assertThat(gauges.count("state.s9.local_bytes")).isEqualTo(9);
        assertThat(gauges.value("largest_state")).isEqualTo("s77");
        assertThat(gauges.count("largest_state_bytes")).isEqualTo(1077);
    }

    @Test
    void stateNamesStayText() {
        register(new Configuration())
                .addState("a\nb:1|g %s <host> ü", () -> Map.of("local_bytes", 1L));

        String escaped = "a\\" + "u000ab:1|g %s <host> ü";
        assertThat(gauges.count("state." + escaped + ".local_bytes")).isEqualTo(1);
        assertThat(gauges.value("largest_state")).isEqualTo(escaped);
    }

    @Test
    void leavesTheEngineAloneOnceClosed() {
        StoreMetrics metrics = register(new Configuration());
        metrics.addState("s", this::readCounters);
        counters.put("reads", 7L);
        metrics.close();
        engineCalls.set(0);
        metrics.close();

        gauges.names()
                .forEach(
                        name ->
                                assertThat(gauges.value(name.substring("thalweg.".length())))
                                        .isNotNull());
        assertThat(gauges.count("reads")).isEqualTo(7);
        assertThat(engineCalls).hasValue(0);
    }

    @Test
    void aFailedStoreSpoilsNoScrape() {
        counters.put("reads", 7L);
        StoreMetrics metrics = register(new Configuration());
        failed = true;

        assertThat(gauges.count("reads")).isEqualTo(7);
        metrics.close();
    }

    @Test
    void canBeSwitchedOff() {
        register(new Configuration().set(ThalwegOptions.METRICS, false)).addState("s", Map::of);

        assertThat(gauges.names()).isEmpty();
    }
}
