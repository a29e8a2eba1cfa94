package org.thalweg.bench.ops;

import java.time.Duration;
import java.util.stream.IntStream;
import javax.annotation.Nullable;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.util.function.RunnableWithException;
import org.thalweg.bench.direct.Subtask;
import org.thalweg.bench.harness.Dice;

/** The backend, and the seeded keys and values that calls of one shape give it. */
final class Inputs {
    private static final int DISTINCT_VALUES = 512;

    final Shape shape;
    final CheckpointableKeyedStateBackend<Long> backend;

    private final Subtask subtask;
    private final long seed;
    private final Object[] values;
    private long rolls;

    Inputs(Subtask subtask, Shape shape, long seed) {
        this.subtask = subtask;
        this.backend = subtask.backend();
        this.shape = shape;
        this.seed = seed;
        this.values = IntStream.range(0, DISTINCT_VALUES).mapToObj(i -> newValue()).toArray();
    }

    <S extends State> S state(StateDescriptor<S, ?> descriptor) throws Exception {
        if (shape.ttl()) {
            descriptor.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofDays(1)).build());
        }
        return subtask.state(descriptor);
    }

    @SuppressWarnings("unchecked")
    TypeSerializer<Object> serializer() {
        TypeSerializer<?> serializer =
                shape.valueBytes() == Long.BYTES
                        ? LongSerializer.INSTANCE
                        : BytePrimitiveArraySerializer.INSTANCE;
        return (TypeSerializer<Object>) serializer;
    }

    void forEachRow(int rows, RunnableWithException action) throws Exception {
        for (long row = 0; row < rows; row++) {
            backend.setCurrentKey(row);
            action.run();
        }
    }

    /** Makes one of the rows, or one beyond them, the current key. */
    void pickRow(int rows) {
        long row = shape.skewed() ? Dice.skewedBelow(roll(), rows) : below(rows);
        backend.setCurrentKey(shape.absent() ? rows + row : row);
    }

    long below(int bound) {
        return Dice.below(roll(), bound);
    }

    Object value() {
        return values[(int) below(DISTINCT_VALUES)];
    }

    static long fingerprint(@Nullable Object value) {
        return value == null ? 1 : value instanceof Long n ? n : Dice.fingerprint((byte[]) value);
    }

    private Object newValue() {
        return shape.valueBytes() == Long.BYTES
                ? (Object) roll()
                : Dice.letters(roll(), shape.valueBytes());
    }

    private long roll() {
        return Dice.roll(seed, rolls++);
    }
}
