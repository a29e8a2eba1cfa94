package org.thalweg.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateLatencyTrackOptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.thalweg.testing.Backend;

/** Flink's {@code state.latency-track} settings work as they do on RocksDB. */
class LatencyTrackingTest {
    @TempDir private Path folder;

    @Test
    void theSameCallsAreSampled() throws Exception {
        Configuration tracking =
                new Configuration()
                        .set(StateLatencyTrackOptions.LATENCY_TRACK_ENABLED, true)
                        .set(StateLatencyTrackOptions.LATENCY_TRACK_SAMPLE_INTERVAL, 2);

        assertThat(counts(Backend.THALWEG, tracking))
                .containsEntry("valueStateGetLatency", 10L)
                .isEqualTo(counts(Backend.ROCKSDB, tracking));
        assertThat(counts(Backend.THALWEG, new Configuration())).isEmpty();
    }

    private Map<String, Long> counts(Backend backend, Configuration settings) throws Exception {
        Map<String, Long> counts = new TreeMap<>();
        Samples.of(backend, settings, folder)
                .forEach((name, samples) -> counts.put(name, samples.getCount()));
        return counts;
    }
}
