package org.thalweg.tool;

import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Supplier;

/** The largest of the keys that it was offered. */
final class LargestKeys {
    private final int count;
    private final PriorityQueue<KeySize> largest = new PriorityQueue<>(KeySize.SMALLEST_FIRST);

    LargestKeys(int count) {
        this.count = count;
    }

    /** Decodes the key only if it makes the list. */
    void offer(KeySize size, Supplier<String> key) {
        if (largest.size() == count) {
            if (count == 0 || size.bytes <= largest.element().bytes) {
                return;
            }
            largest.remove();
        }
        size.key = key.get();
        largest.add(size);
    }

    List<KeySize> largestFirst() {
        List<KeySize> keys = new ArrayList<>(largest);
        keys.sort(KeySize.SMALLEST_FIRST.reversed());
        return keys;
    }
}
