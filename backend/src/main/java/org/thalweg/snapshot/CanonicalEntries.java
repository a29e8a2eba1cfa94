package org.thalweg.snapshot;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyValueStateIterator;
import org.thalweg.engine.View;

/** The entries of a canonical savepoint: key group by key group, and in each, state by state. */
final class CanonicalEntries implements KeyValueStateIterator {
    private final View view;
    private final List<StateEntries> states = new ArrayList<>();
    private int keyGroup = -1;
    private int stateIndex;
    private boolean newKeyGroup;
    private boolean newState;

    private CanonicalEntries(View view) {
        this.view = view;
    }

    /** Takes over the view. */
    static CanonicalEntries open(View view, List<StateExport> exports, KeyGroupRange keyGroups)
            throws IOException {
        CanonicalEntries entries = new CanonicalEntries(view);
        try {
            for (StateExport export : exports) {
                entries.states.add(export.open(view, keyGroups));
            }
            entries.next();
            return entries;
        } catch (Throwable e) {
            entries.close();
            throw e;
        }
    }

    @Override
    public void next() throws IOException {
        newKeyGroup = false;
        newState = false;
        while (keyGroup != Cells.END) {
            if (Thread.currentThread().isInterrupted()) {
                throw new InterruptedIOException("The savepoint was cancelled.");
            }
            if (stateIndex == states.size()) {
                moveToNextKeyGroup();
            } else if (states.get(stateIndex).cells.keyGroup() != keyGroup) {
                stateIndex++;
                newState = true;
            } else if (states.get(stateIndex).read()) {
                return;
            }
        }
    }

    private void moveToNextKeyGroup() {
        keyGroup = Cells.END;
        for (StateEntries state : states) {
            keyGroup = Math.min(keyGroup, state.cells.keyGroup());
        }
        stateIndex = 0;
        newKeyGroup = true;
        newState = true;
    }

    @Override
    public int keyGroup() {
        return keyGroup;
    }

    @Override
    public byte[] key() {
        return states.get(stateIndex).key;
    }

    @Override
    public byte[] value() {
        return states.get(stateIndex).value;
    }

    @Override
    public int kvStateId() {
        return stateIndex;
    }

    @Override
    public boolean isNewKeyValueState() {
        return newState;
    }

    @Override
    public boolean isNewKeyGroup() {
        return newKeyGroup;
    }

    @Override
    public boolean isValid() {
        return keyGroup != Cells.END;
    }

    @Override
    public void close() {
        states.forEach(StateEntries::close);
        view.close();
    }
}
