package org.thalweg.state;

import java.util.Iterator;
import java.util.Map;
import javax.annotation.Nullable;
import org.apache.flink.util.Preconditions;
import org.thalweg.engine.Session;

/**
 * Walks a map in the byte order of its keys, and holds nothing in the engine.
 *
 * <p>It behaves as the iterator of Flink's RocksDB backend: it copies 128 entries at a time, from
 * the first {@link #hasNext} on, so a write shows only if it lies in a later batch; and {@link
 * #next} returns null at the end.
 */
abstract class MapIterator<UK, UV, T> implements Iterator<T> {
    private static final int BATCH_CELLS = 128;
    private static final int BATCH_BYTES = 4 << 20;
    private static final int NONE = -1;
    private static final byte[] EMPTY = {};

    final MapRow<UK, UV> row;

    private byte[] batch = EMPTY;
    private int position;
    private int cellsLeft;
    private boolean more = true;

    // The entry that next() returned last, which may be from the batch before.
    byte[] currentBatch = EMPTY;
    int current = NONE;
    private boolean removable;

    MapIterator(MapRow<UK, UV> row) {
        this.row = row;
    }

    @Override
    public final boolean hasNext() {
        return (position < batch.length && cellsLeft > 0) || fetch();
    }

    private boolean fetch() {
        if (!more && position == batch.length) {
            return false;
        }
        boolean resume = current != NONE;
        Session session = resume ? row.selectCell(currentBatch, current) : row.selectRow();
        // The one extra cell tells whether the map went on when the batch was read.
        more = session.scan(resume, true, BATCH_CELLS + 1, BATCH_BYTES);
        position = 0;
        cellsLeft = BATCH_CELLS;
        if (session.output().available() == 0) {
            batch = EMPTY;
            more = false;
            return false;
        }
        batch = session.output().readRemaining();
        return true;
    }

    /** Moves {@link #current} to the next entry, if there is one. */
    final boolean advance() {
        if (!hasNext()) {
            return false;
        }
        currentBatch = batch;
        current = position;
        position = MapRow.skipPart(batch, MapRow.skipPart(batch, position));
        cellsLeft--;
        removable = true;
        return true;
    }

    @Override
    public void remove() {
        Preconditions.checkState(removable, "remove() must follow a call of next().");
        removable = false;
        row.selectCell(currentBatch, current).removeCell();
    }

    static final class Keys<UK, UV> extends MapIterator<UK, UV, UK> {
        Keys(MapRow<UK, UV> row) {
            super(row);
        }

        @Nullable
        @Override
        public UK next() {
            return advance() ? row.key(currentBatch, current) : null;
        }
    }

    static final class Values<UK, UV> extends MapIterator<UK, UV, UV> {
        Values(MapRow<UK, UV> row) {
            super(row);
        }

        @Nullable
        @Override
        public UV next() {
            return advance() ? row.value(currentBatch, current) : null;
        }
    }

    static final class Entries<UK, UV> extends MapIterator<UK, UV, Map.Entry<UK, UV>> {
        @Nullable private MapEntry<UK, UV> entry;

        Entries(MapRow<UK, UV> row) {
            super(row);
        }

        @Nullable
        @Override
        public Map.Entry<UK, UV> next() {
            if (!advance()) {
                return null;
            }
            entry = new MapEntry<>(row, currentBatch, current);
            return entry;
        }

        @Override
        public void remove() {
            super.remove();
            if (entry != null) {
                entry.markRemoved();
            }
        }
    }
}
