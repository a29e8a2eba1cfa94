package org.thalweg.snapshot;

import java.io.IOException;

/** Turns the cells of one state into entries of the canonical format. */
abstract class StateEntries implements AutoCloseable {
    static final byte[] EMPTY = {};

    /** Stands on the first cell that no entry has taken yet. */
    final Cells cells;

    // Fresh for each entry, since Flink's writer keeps them and changes the key.
    byte[] key = EMPTY;
    byte[] value = EMPTY;

    StateEntries(Cells cells) {
        this.cells = cells;
    }

    /** Takes the cells of one entry. Returns false if the state's transformer drops it. */
    abstract boolean read() throws IOException;

    @Override
    public void close() {
        cells.close();
    }
}
