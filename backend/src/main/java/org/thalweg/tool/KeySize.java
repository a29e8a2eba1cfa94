package org.thalweg.tool;

import java.util.Comparator;

/** How much one key holds in one state, over all its namespaces. */
final class KeySize {
    static final Comparator<KeySize> SMALLEST_FIRST = Comparator.comparingLong(size -> size.bytes);

    final String state;
    final int keyGroup;
    String key = "";
    long entries;
    long bytes;

    /** False if the figures are lower bounds. */
    final boolean exact;

    KeySize(String state, int keyGroup, boolean exact) {
        this.state = state;
        this.keyGroup = keyGroup;
        this.exact = exact;
    }
}
