package org.thalweg.state;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.IntType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Coordinator;
import org.thalweg.testing.Slot;

/** Gemini's {@code ttl.ms}. */
class LifetimeTest {
    private static final IntSerializer INTS = IntSerializer.INSTANCE;

    @TempDir Path folder;

    @Test
    void eachValueEntryAndElementExpiresOnItsOwn() throws Exception {
        try (Slot slot = slot("100")) {
            var backend = open(slot, List.of());
            ValueState<Integer> value = value(backend, "value");
            ListState<Integer> list = state(backend, new ListStateDescriptor<>("list", INTS));
            MapState<Integer, Integer> map =
                    state(backend, new MapStateDescriptor<>("map", INTS, INTS));
            value.update(1);
            list.add(1);
            map.put(1, 1);
            slot.clock().set(50);
            list.add(2);
            map.put(2, null);

            slot.clock().set(99);
            assertThat(value.value()).isEqualTo(1);
            assertThat(list.get()).containsExactly(1, 2);
            assertThat(map.keys()).containsExactly(1, 2);

            slot.clock().set(100);
            assertThat(value.value()).isNull();
            assertThat(list.get()).containsExactly(2);
            assertThat(map.keys()).containsExactly(2);
            assertThat(map.contains(1)).isFalse();
            assertThat(map.get(1)).isNull();

            slot.clock().set(150);
            assertThat(list.get()).isNull();
            assertThat(map.isEmpty()).isTrue();
            assertThat(backend.getKeys(List.of("value", "list", "map"), VoidNamespace.INSTANCE))
                    .isEmpty();
        }
    }

    @Test
    void aStatesOwnTtlComesFirst() throws Exception {
        try (Slot slot = slot("100")) {
            var descriptor = new ValueStateDescriptor<>("value", INTS);
            descriptor.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofSeconds(1)).build());
            ValueState<Integer> value = state(open(slot, List.of()), descriptor);
            value.update(1);
            slot.clock().set(999);
            assertThat(value.value()).isEqualTo(1);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "window-contents, true, false",
        "python-state-window-contents, true, false",
        "merging-window-set, false, false",
        "count, true, false",
        "LEFT_BUFFER, false, false",
        "nfaStateName, false, false",
        "count, false, true",
        "python-state-count, false, true",
        "per-window-total, true, true"
    })
    void sparesWhatFlinksOperatorsKeep(String name, boolean inWindow, boolean expires)
            throws Exception {
        try (Slot slot = slot("100")) {
            var backend = open(slot, List.of());
            ValueState<Integer> value =
                    inWindow
                            ? backend.getPartitionedState(
                                    new TimeWindow(0, 1),
                                    new TimeWindow.Serializer(),
                                    new ValueStateDescriptor<>(name, INTS))
                            : value(backend, name);
            value.update(1);
            slot.clock().set(1000);
            assertThat(value.value()).isEqualTo(expires ? null : 1);
        }
    }

    @Test
    void sparesSql() throws Exception {
        try (Slot slot = slot("100")) {
            var backend = slot.backend(new RowDataSerializer(new IntType())).open();
            backend.setCurrentKey(GenericRowData.of(1));
            ValueState<Integer> value = value(backend, "agg0$distinctAcc_0");
            value.update(1);
            slot.clock().set(1000);
            assertThat(value.value()).isEqualTo(1);
        }
    }

    @Test
    void aChangeAppliesToNewWrites() throws Exception {
        Coordinator coordinator = new Coordinator(folder);
        String[] lifetimes = {null, "100", "300", null};
        for (int run = 0; run < lifetimes.length; run++) {
            try (Slot slot = slot(lifetimes[run])) {
                var backend = open(slot, coordinator.latest());
                state(backend, new ListStateDescriptor<>("list", INTS)).add(run);
                coordinator.checkpoint(backend);
            }
        }
        try (Slot slot = slot(null)) {
            ListState<Integer> list =
                    state(
                            open(slot, coordinator.latest()),
                            new ListStateDescriptor<>("list", INTS));
            assertThat(list.get()).containsExactly(0, 1, 2, 3);
            slot.clock().set(100);
            assertThat(list.get()).containsExactly(0, 2, 3);
            slot.clock().set(300);
            assertThat(list.get()).containsExactly(0, 3);
        }
    }

    @Test
    void aCanonicalSavepointRestartsTheClock() throws Exception {
        try (Slot slot = slot("100")) {
            var before = open(slot, List.of());
            value(before, "expired").update(1);
            slot.clock().set(60);
            value(before, "live").update(2);
            value(before, "window-contents").update(3);
            slot.clock().set(150);
            var savepoint =
                    new Coordinator(folder).savepoint(SavepointFormatType.CANONICAL, before);

            var after = open(slot, savepoint);
            slot.clock().set(249);
            assertThat(value(after, "expired").value()).isNull();
            assertThat(value(after, "live").value()).isEqualTo(2);
            slot.clock().set(250);
            assertThat(value(after, "live").value()).isNull();
            assertThat(value(after, "window-contents").value()).isEqualTo(3);
        }
    }

    private Slot slot(String lifetime) throws Exception {
        Map<String, String> settings =
                lifetime == null ? Map.of() : Map.of("state.backend.gemini.ttl.ms", lifetime);
        return new Slot(Backend.THALWEG, folder, 16, Configuration.fromMap(settings));
    }

    private static AbstractKeyedStateBackend<Integer> open(Slot slot, List<KeyedStateHandle> from)
            throws Exception {
        var backend = slot.backend(INTS).restoring(from).open();
        backend.setCurrentKey(1);
        return backend;
    }

    private static ValueState<Integer> value(AbstractKeyedStateBackend<?> backend, String name)
            throws Exception {
        return state(backend, new ValueStateDescriptor<>(name, INTS));
    }

    private static <S extends State> S state(
            AbstractKeyedStateBackend<?> backend, StateDescriptor<S, ?> descriptor)
            throws Exception {
        return backend.getPartitionedState(
                VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE, descriptor);
    }
}
