package org.thalweg.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.metrics.Histogram;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Slot;

/** A metric group that keeps the histograms of all its subgroups, by name. */
final class Samples extends UnregisteredMetricsGroup {
    final Map<String, Histogram> histograms = new HashMap<>();

    @Override
    public <H extends Histogram> H histogram(String name, H histogram) {
        histograms.put(name, histogram);
        return histogram;
    }

    @Override
    public MetricGroup addGroup(String name) {
        return this;
    }

    @Override
    public MetricGroup addGroup(String key, String value) {
        return this;
    }

    /** The histograms that Flink fills for one fixed series of calls. */
    static Map<String, Histogram> of(Backend backend, Configuration settings, Path folder)
            throws Exception {
        Samples samples = new Samples();
        try (Slot slot = new Slot(backend, folder, 64, settings)) {
            AbstractKeyedStateBackend<Integer> keyed =
                    slot.backend(IntSerializer.INSTANCE).metrics(samples).open();
            ValueState<byte[]> value = States.open(keyed, States.value("value"));
            ListState<byte[]> list = States.open(keyed, States.list("list"));
            MapState<Integer, byte[]> map = States.open(keyed, States.map("map"));
            for (int key = 0; key < 20; key++) {
                keyed.setCurrentKey(key);
                byte[] bytes = States.bytes(key, 10 * key);
                value.update(bytes);
                list.add(bytes);
                map.put(key, bytes);
                assertThat(value.value()).isEqualTo(bytes);
                assertThat(list.get()).containsExactly(bytes);
                assertThat(map.values()).containsExactly(bytes);
                map.remove(key);
                value.clear();
            }
        }
        return samples.histograms;
    }
}
