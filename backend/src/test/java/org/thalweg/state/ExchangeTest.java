package org.thalweg.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.IntValueSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.types.IntValue;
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

    private static ValueState<byte[]> bytes(AbstractKeyedStateBackend<?> backend) throws Exception {
        return backend.getPartitionedState(
                VoidNamespace.INSTANCE,
                VoidNamespaceSerializer.INSTANCE,
                new ValueStateDescriptor<>("bytes", BytePrimitiveArraySerializer.INSTANCE));
    }
}
