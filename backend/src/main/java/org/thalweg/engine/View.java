package org.thalweg.engine;

import org.apache.flink.runtime.state.KeyGroupRange;

/** State as it was at one moment. Thread-safe. Its cursors stay valid after it is closed. */
public final class View extends NativeObject {
    /** Takes over the handle of an engine's view. */
    public View(long handle) {
        super(handle);
    }

    /** One entry per live row, without cell or value. */
    public Cursor rows(int state, KeyGroupRange keyGroups) {
        return cursor(state, keyGroups, false);
    }

    /** One entry per live cell. */
    public Cursor cells(int state, KeyGroupRange keyGroups) {
        return cursor(state, keyGroups, true);
    }

    private Cursor cursor(int state, KeyGroupRange keyGroups, boolean cells) {
        return new Cursor(
                cursor(
                        handle(),
                        state,
                        keyGroups.getStartKeyGroup(),
                        keyGroups.getEndKeyGroup(),
                        cells));
    }

    private static native long cursor(
            long view, int state, int firstKeyGroup, int lastKeyGroup, boolean cells);
}
