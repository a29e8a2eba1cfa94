package org.thalweg.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateSizeTrackOptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.thalweg.testing.Backend;

/** Flink's {@code state.size-track} settings work as they do on RocksDB. */
class SizeTrackingTest {
    @TempDir private Path folder;

    @Test
    void theSameSizesAreSampled() throws Exception {
        assertThat(largestSizes(Backend.THALWEG))
                .containsEntry("valueStateUpdateValueSize", 184L)
                .isEqualTo(largestSizes(Backend.ROCKSDB));
    }

    private Map<String, Long> largestSizes(Backend backend) throws Exception {
        Configuration tracking =
                new Configuration()
                        .set(StateSizeTrackOptions.SIZE_TRACK_ENABLED, true)
                        .set(StateSizeTrackOptions.SIZE_TRACK_SAMPLE_INTERVAL, 2);
        Map<String, Long> sizes = new TreeMap<>();
        Samples.of(backend, tracking, folder)
                .forEach((name, samples) -> sizes.put(name, samples.getStatistics().getMax()));
        return sizes;
    }
}
