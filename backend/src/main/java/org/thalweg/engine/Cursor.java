package org.thalweg.engine;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Walks one state of a {@link View}: by key group, a row's cells together and in order. A timer is
 * an entry whose row is the serialised timer.
 *
 * <p>For one thread at a time, though any may close it. It closes itself at its end.
 */
public final class Cursor extends NativeObject {
    private static final int BATCH_BYTES = 64 * 1024;

    private ByteBuffer batch = ByteBuffer.allocate(0);
    private int next;
    private boolean ended;

    private int keyGroup;
    private boolean startsRow;
    private byte[] row = {};
    private int cellStart;
    private int cellLength;
    private int valueStart;
    private int valueLength;

    Cursor(long handle) {
        super(handle);
    }

    /** Moves to the next entry, and says whether there is one. */
    public boolean next() {
        if (next == batch.capacity() && !fetch()) {
            return false;
        }
        keyGroup = batch.getChar(next);
        startsRow = batch.get(next + Short.BYTES) != 0;
        int rowStart = next + Short.BYTES + 1 + Integer.BYTES;
        int rowLength = lengthBefore(rowStart);
        if (startsRow) {
            row = copy(rowStart, rowLength);
        }
        cellStart = rowStart + rowLength + Integer.BYTES;
        cellLength = lengthBefore(cellStart);
        valueStart = cellStart + cellLength + Integer.BYTES;
        valueLength = lengthBefore(valueStart);
        next = valueStart + valueLength;
        return true;
    }

    public long countRemaining() {
        long count = 0;
        while (next()) {
            count++;
        }
        return count;
    }

    public int keyGroup() {
        return keyGroup;
    }

    public boolean startsRow() {
        return startsRow;
    }

    /** The key and namespace, without key group. One array serves all cells of the row. */
    public byte[] row() {
        return row;
    }

    /** A fresh copy of the cell's key. */
    public byte[] cell() {
        return copy(cellStart, cellLength);
    }

    /** A fresh copy of the cell's value. */
    public byte[] value() {
        return copy(valueStart, valueLength);
    }

    public int cellLength() {
        return cellLength;
    }

    public int valueLength() {
        return valueLength;
    }

    /** Points {@code input} at the cell's value, without a copy. */
    public BufferInput value(BufferInput input) {
        return input.wrap(batch.array(), valueStart, valueLength);
    }

    private boolean fetch() {
        if (!ended) {
            batch = ByteBuffer.wrap(fill(handle(), BATCH_BYTES)).order(ByteOrder.LITTLE_ENDIAN);
            next = 0;
            ended = batch.capacity() == 0;
            if (ended) {
                close();
            }
        }
        return !ended;
    }

    private int lengthBefore(int start) {
        return batch.getInt(start - Integer.BYTES);
    }

    private byte[] copy(int start, int length) {
        return Arrays.copyOfRange(batch.array(), start, start + length);
    }

    private static native byte[] fill(long cursor, int bytes);
}
