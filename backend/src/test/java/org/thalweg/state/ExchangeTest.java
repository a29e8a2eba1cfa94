package org.thalweg.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.AbstractList;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.IntValueSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.types.IntValue;
import org.apache.flink.util.function.FunctionUtils;
import org.apache.flink.util.function.SupplierWithException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.thalweg.ThalwegKeyedStateBackend;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Slot;

/** The key and the buffers that all operations of a task share. */
class ExchangeTest {
    @TempDir Path folder;

    @ParameterizedTest
    @EnumSource(names = {"THALWEG", "ROCKSDB"})
    void aKeyCountsAsItWasWhenItWasSet(Backend kind) throws Exception {
        try (Slot slot = new Slot(kind, folder)) {
            var backend = slot.backend(IntValueSerializer.INSTANCE).open();
            ValueState<byte[]> state = bytes(backend);
            IntValue key = new IntValue(1);
            backend.setCurrentKey(key);
            key.setValue(2);
            state.update(new byte[] {7});

            backend.setCurrentKey(new IntValue(1));
            assertThat(state.value()).containsExactly(7);
        }
    }

    @Test
    void stateNeedsAKey() throws Exception {
        try (Slot slot = new Slot(Backend.THALWEG, folder)) {
            ValueState<byte[]> state = bytes(slot.backend(IntSerializer.INSTANCE).open());
            assertThatThrownBy(state::value).hasMessageContaining("No key set");
        }
    }

    @Test
    void buffersShrinkAfterAHugeKeyOrValue() throws Exception {
        try (Slot slot = new Slot(Backend.THALWEG, folder)) {
            var backend = slot.backend(StringSerializer.INSTANCE).open();
            ValueState<byte[]> state = bytes(backend);
            for (String key : new String[] {"k".repeat(2 << 20), "k"}) {
                backend.setCurrentKey(key);
                state.update(new byte[2 << 20]);
                assertThat(state.value()).hasSize(2 << 20);
                state.update(new byte[1]);
                assertThat(state.value()).hasSize(1);
            }
            Map<String, Long> usage = ((ThalwegKeyedStateBackend<?>) backend).budget().usage();
            assertThat(usage.get("transfer")).isLessThan(2 << 20);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"THALWEG", "ROCKSDB"})
    void aListMayBeWrittenFromALazyViewOfAnotherState(Backend kind) throws Exception {
        try (Slot slot = new Slot(kind, folder)) {
            var backend = slot.backend(IntSerializer.INSTANCE).open();
            backend.setCurrentKey(1);
            ListState<Integer> source =
                    state(backend, new ListStateDescriptor<>("source", IntSerializer.INSTANCE));
            ListState<Integer> target =
                    state(backend, new ListStateDescriptor<>("target", IntSerializer.INSTANCE));
            source.update(List.of(7));

            target.update(lazily(() -> source.get().iterator().next() + 1));

            assertThat(source.get()).containsExactly(7);
            assertThat(target.get()).containsExactly(8, 8);
        }
    }

    @Test
    void aValueThatReadsStateAsItIsSerializedIsRefusedAndHarmsNothing() throws Exception {
        try (Slot slot = new Slot(Backend.THALWEG, folder)) {
            var backend = slot.backend(IntSerializer.INSTANCE).open();
            backend.setCurrentKey(1);
            var lists = new ListSerializer<>(IntSerializer.INSTANCE);
            var source = state(backend, new ValueStateDescriptor<>("source", lists));
            var value = state(backend, new ValueStateDescriptor<>("value", lists));
            var list = state(backend, new ListStateDescriptor<>("list", lists));
            var map = state(backend, new MapStateDescriptor<>("map", lists, lists));
            source.update(List.of(7));
            List<Integer> view = lazily(() -> source.value().get(0));

            assertThat(
                            List.<ThrowingCallable>of(
                                    () -> value.update(view),
                                    () -> list.add(view),
                                    () -> map.put(view, List.of()),
                                    () -> map.put(List.of(), view)))
                    .allSatisfy(
                            write -> assertThatThrownBy(write).hasMessageContaining("lazy view"));

            assertThat(source.value()).containsExactly(7);
            assertThat(backend.numKeyValueStateEntries()).isOne();
        }
    }

    /** Two elements, each computed whenever it is read. */
    private static List<Integer> lazily(SupplierWithException<Integer, Exception> element) {
        return new AbstractList<>() {
            @Override
            public Integer get(int index) {
                return FunctionUtils.uncheckedSupplier(element).get();
            }

            @Override
            public int size() {
                return 2;
            }
        };
    }

    private static <S extends State> S state(
            AbstractKeyedStateBackend<?> backend, StateDescriptor<S, ?> descriptor)
            throws Exception {
        return backend.getPartitionedState(
                VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE, descriptor);
    }

    private static ValueState<byte[]> bytes(AbstractKeyedStateBackend<?> backend) throws Exception {
        return state(
                backend,
                new ValueStateDescriptor<>("bytes", BytePrimitiveArraySerializer.INSTANCE));
    }
}
