package org.thalweg.oracle;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.api.common.typeutils.base.array.LongPrimitiveArraySerializer;
import org.apache.flink.runtime.state.internal.InternalMergingState;

/** Calls on a ReducingState or an AggregatingState, whose functions both depend on order. */
final class FoldCalls extends StateCalls<InternalMergingState<Object, Object, byte[], ?, ?>> {
    private FoldCalls(StateDescriptor<?, ?> descriptor, StateTtlConfig ttl) {
        super(descriptor, Layout.WINDOWED, ttl);
    }

    static FoldCalls reducing(String name, StateTtlConfig ttl) {
        return new FoldCalls(
                new ReducingStateDescriptor<>(
                        name, FoldCalls::tailOfBoth, BytePrimitiveArraySerializer.INSTANCE),
                ttl);
    }

    static FoldCalls aggregating(String name, StateTtlConfig ttl) {
        return new FoldCalls(
                new AggregatingStateDescriptor<>(
                        name, new Digest(), LongPrimitiveArraySerializer.INSTANCE),
                ttl);
    }

    @Override
    void callRow(Step step, InternalMergingState<Object, Object, byte[], ?, ?> state)
            throws Exception {
        do {
            int draw = step.random.nextInt(20);
            if (draw < 11) {
                state.add(step.value());
                step.overwriteWritten();
            } else if (draw < 17) {
                step.see(state.get());
            } else if (draw < 18) {
                state.clear();
            } else {
                merge(step, state);
            }
        } while (step.oneIn(2));
    }

    @Override
    void readRow(Step step, InternalMergingState<Object, Object, byte[], ?, ?> state)
            throws Exception {
        Object result = state.get();
        if (result != null) {
            step.see(result);
        }
    }

    private void merge(Step step, InternalMergingState<Object, Object, byte[], ?, ?> state)
            throws Exception {
        Object target = namespace(step);
        List<Object> sources = List.of(namespace(step), namespace(step));
        if (expires()) {
            // Merging with an expired value renews the other one, so remove those by reading.
            for (Object namespace : List.of(target, sources.get(0), sources.get(1))) {
                state.setCurrentNamespace(namespace);
                step.see(state.get());
            }
        }
        state.mergeNamespaces(target, step.oneIn(10) ? List.of() : sources);
        state.setCurrentNamespace(target);
    }

    private static byte[] tailOfBoth(byte[] first, byte[] second) {
        byte[] both =
                ByteBuffer.allocate(first.length + second.length).put(first).put(second).array();
        return Arrays.copyOfRange(both, Math.max(0, both.length - 600), both.length);
    }

    /** Changes its accumulator in place. */
    private static final class Digest implements AggregateFunction<byte[], long[], Long> {
        private static final long serialVersionUID = 1L;

        @Override
        public long[] createAccumulator() {
            return new long[] {1};
        }

        @Override
        public long[] add(byte[] value, long[] digest) {
            digest[0] = digest[0] * 31 + Arrays.hashCode(value);
            return digest;
        }

        @Override
        public Long getResult(long[] digest) {
            return digest[0];
        }

        @Override
        public long[] merge(long[] first, long[] second) {
            first[0] = first[0] * 37 + second[0];
            return first;
        }
    }
}
