package org.thalweg.state;

import java.io.IOException;
import javax.annotation.Nullable;
import org.apache.flink.util.FlinkRuntimeException;
import org.thalweg.engine.BufferInput;
import org.thalweg.engine.Session;

/**
 * The map of one key and namespace, whichever are current by now. A cell is named by a batch that
 * was scanned from it and the position of the cell in that batch.
 */
final class MapRow<UK, UV> {
    private final ThalwegMapState<?, ?, UK, UV> state;
    private final int keyGroup;
    private final byte[] rowKey;

    MapRow(ThalwegMapState<?, ?, UK, UV> state, int keyGroup, byte[] rowKey) {
        this.state = state;
        this.keyGroup = keyGroup;
        this.rowKey = rowKey;
    }

    /** The position after the key or value at {@code position}. */
    static int skipPart(byte[] batch, int position) {
        return position + Integer.BYTES + BufferInput.lengthAt(batch, position);
    }

    Session selectRow() {
        state.session.beginRow(state.id, keyGroup, rowKey);
        return state.session;
    }

    Session selectCell(byte[] batch, int cell) {
        Session session = selectRow();
        session.input().write(batch, cell + Integer.BYTES, BufferInput.lengthAt(batch, cell));
        return session;
    }

    UK key(byte[] batch, int cell) {
        try {
            return state.readKey(batch, cell + Integer.BYTES, BufferInput.lengthAt(batch, cell));
        } catch (IOException e) {
            throw new FlinkRuntimeException("Could not deserialize a map key.", e);
        }
    }

    @Nullable
    UV value(byte[] batch, int cell) {
        int value = skipPart(batch, cell);
        try {
            return state.readValue(
                    batch, value + Integer.BYTES, BufferInput.lengthAt(batch, value));
        } catch (IOException e) {
            throw new FlinkRuntimeException("Could not deserialize a map value.", e);
        }
    }

    void put(byte[] batch, int cell, @Nullable UV value) {
        selectCell(batch, cell);
        try {
            state.putSelected(value);
        } catch (IOException e) {
            throw new FlinkRuntimeException("Could not serialize a map value.", e);
        }
    }
}
