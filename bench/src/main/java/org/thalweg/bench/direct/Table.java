package org.thalweg.bench.direct;

import java.util.Map;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.thalweg.bench.harness.Dice;

/**
 * Numbered rows of random letters in one state of a subtask. Keys are scattered, so neighbouring
 * numbers share nothing. Reads return a fingerprint of what they found.
 */
abstract class Table {
    static final int CELLS_PER_COLLECTION = 10;

    private static final BytePrimitiveArraySerializer BYTES = BytePrimitiveArraySerializer.INSTANCE;

    private final Subtask subtask;
    private final int valueBytes;

    private Table(Subtask subtask, int valueBytes) {
        this.subtask = subtask;
        this.valueBytes = valueBytes;
    }

    static long keyOf(long row) {
        return Dice.roll(0, row);
    }

    /** Sets a value, or one cell of a map, or appends to a list. */
    abstract void write(long row, long cell, long roll) throws Exception;

    /** Reads the whole row. */
    abstract long read(long row) throws Exception;

    abstract int cellsPerRow();

    /** Writes a value that depends on the one it replaces, so a stale read shows for good. */
    final long readModifyWrite(long row, long roll) throws Exception {
        long before = read(row);
        write(row, 0, before + roll);
        return before;
    }

    final void select(long row) {
        subtask.backend().setCurrentKey(keyOf(row));
    }

    final byte[] value(long roll) {
        return Dice.letters(roll, valueBytes);
    }

    static final class Values extends Table {
        private final ValueState<byte[]> state;

        Values(Subtask subtask, String name, int valueBytes) throws Exception {
            super(subtask, valueBytes);
            state = subtask.state(new ValueStateDescriptor<>(name, BYTES));
        }

        Values(Subtask subtask, int valueBytes) throws Exception {
            this(subtask, "values", valueBytes);
        }

        @Override
        void write(long row, long cell, long roll) throws Exception {
            select(row);
            state.update(value(roll));
        }

        @Override
        long read(long row) throws Exception {
            select(row);
            byte[] value = state.value();
            return value == null ? 1 : Dice.fingerprint(value);
        }

        @Override
        int cellsPerRow() {
            return 1;
        }
    }

    static final class Maps extends Table {
        private final MapState<Long, byte[]> state;

        Maps(Subtask subtask, int valueBytes) throws Exception {
            super(subtask, valueBytes);
            state = subtask.state(new MapStateDescriptor<>("maps", LongSerializer.INSTANCE, BYTES));
        }

        @Override
        void write(long row, long cell, long roll) throws Exception {
            select(row);
            state.put(cell, value(roll));
        }

        @Override
        long read(long row) throws Exception {
            select(row);
            long sum = 1;
            for (Map.Entry<Long, byte[]> entry : state.entries()) {
                sum += Dice.roll(entry.getKey(), Dice.fingerprint(entry.getValue()));
            }
            return sum;
        }

        /** What a SQL join does to count a record: looks its cell up, then puts it. */
        long lookUpAndPut(long row, long cell, long roll) throws Exception {
            select(row);
            byte[] before = state.get(cell);
            state.put(cell, value(roll));
            return before == null ? 1 : Dice.fingerprint(before);
        }

        @Override
        int cellsPerRow() {
            return CELLS_PER_COLLECTION;
        }
    }

    static final class Lists extends Table {
        private final ListState<byte[]> state;

        Lists(Subtask subtask, int valueBytes) throws Exception {
            super(subtask, valueBytes);
            state = subtask.state(new ListStateDescriptor<>("lists", BYTES));
        }

        @Override
        void write(long row, long cell, long roll) throws Exception {
            select(row);
            state.add(value(roll));
        }

        @Override
        long read(long row) throws Exception {
            select(row);
            long hash = 1;
            for (byte[] element : state.get()) {
                hash = Dice.roll(hash, Dice.fingerprint(element));
            }
            return hash;
        }

        @Override
        int cellsPerRow() {
            return CELLS_PER_COLLECTION;
        }
    }
}
