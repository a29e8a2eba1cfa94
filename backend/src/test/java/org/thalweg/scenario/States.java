package org.thalweg.scenario;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.time.Duration;
import java.util.SplittableRandom;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;

/** States of byte arrays without a namespace, and values that can be checked without a copy. */
final class States {
    private States() {}

    static <S extends State> S open(
            AbstractKeyedStateBackend<?> backend, StateDescriptor<S, ?> descriptor)
            throws Exception {
        return backend.getPartitionedState(
                VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE, descriptor);
    }

    static ValueStateDescriptor<byte[]> value(String name) {
        return new ValueStateDescriptor<>(name, BytePrimitiveArraySerializer.INSTANCE);
    }

    static ListStateDescriptor<byte[]> list(String name) {
        return new ListStateDescriptor<>(name, BytePrimitiveArraySerializer.INSTANCE);
    }

    static MapStateDescriptor<Integer, byte[]> map(String name) {
        return new MapStateDescriptor<>(
                name, IntSerializer.INSTANCE, BytePrimitiveArraySerializer.INSTANCE);
    }

    static <D extends StateDescriptor<?, ?>> D expiring(D descriptor, Duration ttl) {
        descriptor.enableTimeToLive(StateTtlConfig.newBuilder(ttl).build());
        return descriptor;
    }

    /** Bytes that do not compress, always the same for one number. */
    static byte[] bytes(long number, int length) {
        byte[] bytes = new byte[length];
        new SplittableRandom(number).nextBytes(bytes);
        return bytes;
    }

    /** Gives each key from zero up to the count a value of 1,000 bytes. */
    static void fill(
            AbstractKeyedStateBackend<Integer> backend,
            ValueStateDescriptor<byte[]> descriptor,
            int keys)
            throws Exception {
        ValueState<byte[]> state = open(backend, descriptor);
        for (int key = 0; key < keys; key++) {
            backend.setCurrentKey(key);
            state.update(bytes(key, 1000));
        }
    }

    static void assertFilled(
            AbstractKeyedStateBackend<Integer> backend,
            ValueStateDescriptor<byte[]> descriptor,
            int keys)
            throws Exception {
        ValueState<byte[]> state = open(backend, descriptor);
        for (int key = 0; key < keys; key++) {
            backend.setCurrentKey(key);
            assertArrayEquals(bytes(key, 1000), state.value(), "key " + key);
        }
    }
}
