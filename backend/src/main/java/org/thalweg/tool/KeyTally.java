package org.thalweg.tool;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;

/**
 * Sums the rows of one state in one key group by key, in bounded memory. A key's windows and timers
 * lie anywhere in its key group, so when there are too many keys the smaller ones are forgotten.
 */
final class KeyTally {
    private static final int MOST_BYTES = 32 << 20;
    private static final int BYTES_PER_KEY = 160;

    private final String state;
    private final int keyGroup;
    private final KeyReader reader;
    private final LargestKeys largest;
    private final Map<ByteBuffer, KeySize> sizes = new HashMap<>();
    private long heldBytes;
    private boolean forgotNone = true;

    KeyTally(String state, int keyGroup, KeyReader reader, LargestKeys largest) {
        this.state = state;
        this.keyGroup = keyGroup;
        this.reader = reader;
        this.largest = largest;
    }

    void addRow(byte[] row, int keyStart, long entries, long bytes) {
        int keyEnd = reader.keyEnd(row, keyStart);
        // A namespace of one byte is the void one or the global window, so the key has one row.
        boolean onlyRow = keyStart == 0 && row.length - keyEnd <= 1;
        KeySize size =
                onlyRow
                        ? new KeySize(state, keyGroup, true)
                        : sizeOf(Arrays.copyOfRange(row, keyStart, keyEnd));
        size.entries += entries;
        size.bytes += bytes;
        if (onlyRow) {
            largest.offer(size, () -> reader.describe(row));
        } else if (heldBytes > MOST_BYTES) {
            forgetSmallerHalf();
        }
    }

    private KeySize sizeOf(byte[] key) {
        return sizes.computeIfAbsent(
                ByteBuffer.wrap(key),
                absent -> {
                    heldBytes += BYTES_PER_KEY + key.length;
                    return new KeySize(state, keyGroup, forgotNone);
                });
    }

    private void forgetSmallerHalf() {
        long[] sorted = sizes.values().stream().mapToLong(size -> size.bytes).sorted().toArray();
        long median = sorted[(sorted.length - 1) / 2];
        int keep = Math.max(1, sorted.length / 2);
        for (Iterator<Map.Entry<ByteBuffer, KeySize>> all = sizes.entrySet().iterator();
                all.hasNext(); ) {
            Map.Entry<ByteBuffer, KeySize> entry = all.next();
            long bytes = entry.getValue().bytes;
            if (bytes < median || (bytes == median && sizes.size() > keep)) {
                heldBytes -= BYTES_PER_KEY + entry.getKey().capacity();
                all.remove();
                forgotNone = false;
            }
        }
    }

    /** Call it at the end of the key group. */
    @SuppressWarnings("ByteBufferBackingArray") // Each buffer wraps a whole array.
    void finish() {
        sizes.forEach((key, size) -> largest.offer(size, () -> reader.describe(key.array())));
    }
}
