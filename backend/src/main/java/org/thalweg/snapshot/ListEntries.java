package org.thalweg.snapshot;

import java.io.IOException;
import java.util.Arrays;
import java.util.function.IntFunction;
import javax.annotation.Nullable;
import org.apache.flink.runtime.state.StateSnapshotTransformer;
import org.thalweg.engine.BufferInput;

/**
 * Lists: one entry for each row, its elements joined by commas.
 *
 * <p>The format needs the whole list in one array. A large list is therefore measured first, by a
 * second cursor, so that it takes that array only, and one too large fails before it fills the
 * heap.
 */
final class ListEntries extends StateEntries {
    private static final byte DELIMITER = ',';
    private static final int MEASURE_ABOVE_BYTES = 4 * 1024 * 1024;
    private static final int MAX_ARRAY_BYTES = Integer.MAX_VALUE - 8;

    private final String stateName;
    private final BufferInput element = new BufferInput();
    @Nullable private final StateSnapshotTransformer<byte[]> elementTransformer;
    private final boolean keepAllAfterFirstKept;
    private final IntFunction<Cells> cursorFromKeyGroup;

    /** It only moves forward, so a state is read twice at most. */
    @Nullable private Cells scout;

    ListEntries(
            String stateName,
            @Nullable StateSnapshotTransformer<byte[]> elementTransformer,
            boolean keepAllAfterFirstKept,
            Cells cells,
            IntFunction<Cells> cursorFromKeyGroup) {
        super(cells);
        this.stateName = stateName;
        this.elementTransformer = elementTransformer;
        this.keepAllAfterFirstKept = keepAllAfterFirstKept;
        this.cursorFromKeyGroup = cursorFromKeyGroup;
    }

    @Override
    boolean read() throws IOException {
        key = cells.key(false);
        value = EMPTY;
        // The first element needs no delimiter before it.
        int length = -1;
        do {
            if (elementTransformer == null || (keepAllAfterFirstKept && length >= 0)) {
                int bytes = cells.cursor.valueLength();
                int start = makeRoom(length, bytes);
                cells.cursor.value(element).readFully(value, start, bytes);
                length = start + bytes;
            } else {
                byte[] kept = elementTransformer.filterOrTransform(cells.cursor.value());
                if (kept != null) {
                    int start = makeRoom(length, kept.length);
                    System.arraycopy(kept, 0, value, start, kept.length);
                    length = start + kept.length;
                }
            }
            cells.advance();
        } while (cells.continuesRow());
        if (length >= 0 && length < value.length) {
            resize(length);
        }
        return length >= 0;
    }

    /** Returns where the next element goes. */
    private int makeRoom(int length, int elementBytes) throws IOException {
        long needed = length + 1L + elementBytes;
        if (needed > value.length) {
            long size = Math.max(needed, Math.min(2L * value.length, MAX_ARRAY_BYTES));
            if (size > MEASURE_ABOVE_BYTES && value.length <= MEASURE_ABOVE_BYTES) {
                size = Math.max(needed, measure());
            }
            resize(size);
        }
        if (length >= 0) {
            value[length] = DELIMITER;
        }
        return length + 1;
    }

    private long measure() {
        if (scout == null) {
            scout = cursorFromKeyGroup.apply(cells.keyGroup());
        }
        while (scout.keyGroup() <= cells.keyGroup()
                && (scout.continuesRow() || !Arrays.equals(scout.key(false), key))) {
            scout.advance();
        }
        long bytes = -1;
        // Past the key group means that the row expired between the two cursors.
        if (scout.keyGroup() == cells.keyGroup()) {
            do {
                bytes += 1 + scout.cursor.valueLength();
                scout.advance();
            } while (scout.continuesRow());
        }
        return bytes;
    }

    private void resize(long bytes) throws IOException {
        if (bytes > MAX_ARRAY_BYTES) {
            throw tooLarge(bytes, "its format holds at most 2 GiB for one key");
        }
        try {
            value = Arrays.copyOf(value, (int) bytes);
        } catch (OutOfMemoryError e) {
            throw tooLarge(bytes, "it needs the list in one piece, and the heap has no room");
        }
    }

    private IOException tooLarge(long bytes, String reason) {
        return new IOException(
                "A list of "
                        + bytes
                        + " bytes in state '"
                        + stateName
                        + "' cannot go into a canonical savepoint: "
                        + reason
                        + ". A native savepoint has no such limit.");
    }

    @Override
    public void close() {
        super.close();
        if (scout != null) {
            scout.close();
        }
    }
}
