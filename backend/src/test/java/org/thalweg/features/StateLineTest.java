package org.thalweg.features;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.apache.flink.testutils.logging.LoggerAuditingExtension;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.event.Level;
import org.thalweg.state.StatePolicy;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Slot;

/** Each state logs one line, which names the features in force and no others. */
class StateLineTest {
    private static final IntSerializer INTS = IntSerializer.INSTANCE;

    @RegisterExtension
    final LoggerAuditingExtension log = new LoggerAuditingExtension(StatePolicy.class, Level.INFO);

    @TempDir Path folder;

    @Test
    void byDefaultEveryFeatureIsOnAlsoUnderTtl() throws Exception {
        assertThat(lines(Map.of()))
                .containsExactly(
                        line(
                                "'sum' (value)",
                                ", point filters, value cache, TTL 5000 ms, TTL cleanup"),
                        line("'left-records' (map)", ", point filters, row filters, join cache"),
                        line("'window-contents' (list)", ", point filters, row filters"),
                        "[THALWEG] State 'a\\"
                                + "u000a{}' (timers) of operator: hash set in memory, spills to disk");
    }

    @Test
    void switchesAndLifetimesShow() throws Exception {
        Map<String, String> settings =
                Map.of(
                        "state.backend.rocksdb.falcon.use-partition-filter", "false",
                        "state.backend.rocksdb.falcon.use-range-filter", "false",
                        "state.backend.rocksdb.falcon.use-state-cache", "false",
                        "state.backend.rocksdb.falcon.use-opt-join", "false",
                        "state.backend.gemini.ttl.ms", "100");
        assertThat(lines(settings))
                .startsWith(
                        line("'sum' (value)", ", TTL 5000 ms, TTL cleanup"),
                        line("'left-records' (map)", ", ttl.ms 100"),
                        line(
                                "'window-contents' (list)",
                                ", exempt from ttl.ms as state of a window"));
    }

    private static String line(String state, String features) {
        return "[THALWEG] State " + state + " of operator: hash memtable, blind writes" + features;
    }

    /** Declares everything twice. */
    private List<String> lines(Map<String, String> settings) throws Exception {
        var expiring = new ValueStateDescriptor<>("sum", INTS);
        expiring.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofSeconds(5)).build());
        List<StateDescriptor<?, ?>> states =
                List.of(
                        expiring,
                        new MapStateDescriptor<>("left-records", INTS, INTS),
                        new ListStateDescriptor<>("window-contents", INTS));
        try (Slot slot = new Slot(Backend.THALWEG, folder, 8, Configuration.fromMap(settings))) {
            var backend = slot.backend(INTS).open();
            for (int time = 0; time < 2; time++) {
                for (StateDescriptor<?, ?> state : states) {
                    backend.getPartitionedState(
                            VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE, state);
                }
                backend.create("a\n{}", new TimerSerializer<>(INTS, INTS));
            }
        }
        return log.getMessages();
    }
}
