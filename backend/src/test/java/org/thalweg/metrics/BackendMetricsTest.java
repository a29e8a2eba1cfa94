package org.thalweg.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.thalweg.ThalwegKeyedStateBackend;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Coordinator;
import org.thalweg.testing.Slot;

/** The gauges on the real engine. */
class BackendMetricsTest {
    @TempDir Path folder;
    private final Gauges gauges = new Gauges();

    private static ValueState<Integer> state(
            AbstractKeyedStateBackend<Integer> backend, String name) throws Exception {
        return backend.getPartitionedState(
                VoidNamespace.INSTANCE,
                VoidNamespaceSerializer.INSTANCE,
                new ValueStateDescriptor<>(name, IntSerializer.INSTANCE));
    }

    @Test
    void followAHundredStatesAndOutliveTheStore() throws Exception {
        try (Slot slot = new Slot(Backend.THALWEG, folder)) {
            var backend = slot.backend(IntSerializer.INSTANCE).metrics(gauges).open();
            for (int index = 0; index < 100; index++) {
                ValueState<Integer> state = state(backend, "s" + index);
                for (int key = 0; key < (index == 60 ? 5000 : 10); key++) {
                    backend.setCurrentKey(key);
                    state.update(key);
                    assertThat(state.value()).isEqualTo(key);
                }
            }
            new Coordinator(folder).checkpoint(backend);
            assertThat(gauges.count("memory.used_bytes"))
                    .isPositive()
                    .isLessThan(gauges.count("memory.budget_bytes"));
            slot.dispose(backend);
        }

        assertThat(gauges.names()).hasSizeLessThanOrEqualTo(110);
        assertThat(gauges.count("reads")).isEqualTo(5990);
        assertThat(gauges.count("writes")).isEqualTo(5990);
        assertThat(gauges.value("hit_ratio")).isEqualTo(1.0);
        assertThat(gauges.count("state.s0.reads")).isEqualTo(10);
        assertThat(gauges.count("state.s0.local_bytes")).isPositive();
        assertThat(gauges.value("largest_state")).isEqualTo("s60");
        assertThat(gauges.count("upload_bytes"))
                .isPositive()
                .isEqualTo(gauges.count("local_bytes"));
    }

    @Test
    void areTheOnesThatTheManualLists() throws Exception {
        String manual = Files.readString(Path.of("../docs/operations.md"));
        String table =
                manual.substring(manual.indexOf("| Metric |"), manual.indexOf("| `state.NAME.*`"));
        List<String> listed =
                Pattern.compile("`([a-z_.]+)`")
                        .matcher(table)
                        .results()
                        .map(name -> "thalweg." + name.group(1))
                        .toList();

        try (Slot slot = new Slot(Backend.THALWEG, folder)) {
            var backend = slot.backend(IntSerializer.INSTANCE).metrics(gauges).open();
            assertThat(gauges.names()).containsExactlyInAnyOrderElementsOf(listed);

            state(backend, "s");
            assertThat(((ThalwegKeyedStateBackend<?>) backend).store().stateCounters(0).keySet())
                    .containsAll(StoreMetrics.PER_STATE)
                    .contains("hits");
        }
    }
}
