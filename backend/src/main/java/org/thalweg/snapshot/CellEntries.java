package org.thalweg.snapshot;

import javax.annotation.Nullable;
import org.apache.flink.runtime.state.StateSnapshotTransformer;

/** Values, map entries and timers: one entry for each cell. */
final class CellEntries extends StateEntries {
    @Nullable private final StateSnapshotTransformer<byte[]> transformer;

    CellEntries(Cells cells, @Nullable StateSnapshotTransformer<byte[]> transformer) {
        super(cells);
        this.transformer = transformer;
    }

    @Override
    boolean read() {
        byte[] stored = cells.cursor.value();
        byte[] kept = transformer == null ? stored : transformer.filterOrTransform(stored);
        if (kept != null) {
            key = cells.key(true);
            value = kept;
        }
        cells.advance();
        return kept != null;
    }
}
