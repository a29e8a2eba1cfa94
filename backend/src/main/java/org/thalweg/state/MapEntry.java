package org.thalweg.state;

import java.util.Map;
import java.util.Objects;
import javax.annotation.Nullable;
import org.apache.flink.util.Preconditions;

/** An entry whose key and value are deserialized when first asked for. It writes through. */
final class MapEntry<UK, UV> implements Map.Entry<UK, UV> {
    private final MapRow<UK, UV> row;
    private final byte[] batch;
    private final int cell;

    @Nullable private UK key;
    @Nullable private UV value;
    private boolean valueKnown;
    private boolean removed;

    MapEntry(MapRow<UK, UV> row, byte[] batch, int cell) {
        this.row = row;
        this.batch = batch;
        this.cell = cell;
    }

    void markRemoved() {
        removed = true;
        valueKnown = true;
        value = null;
    }

    @Override
    public UK getKey() {
        if (key == null) {
            key = row.key(batch, cell);
        }
        return key;
    }

    @Nullable
    @Override
    public UV getValue() {
        if (!valueKnown) {
            value = row.value(batch, cell);
            valueKnown = true;
        }
        return value;
    }

    @Nullable
    @Override
    public UV setValue(@Nullable UV newValue) {
        Preconditions.checkState(!removed, "The entry has been removed.");
        UV previous = getValue();
        row.put(batch, cell, newValue);
        value = newValue;
        return previous;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Map.Entry
                && Objects.equals(getKey(), ((Map.Entry<?, ?>) other).getKey())
                && Objects.equals(getValue(), ((Map.Entry<?, ?>) other).getValue());
    }

    @Override
    public int hashCode() {
        return Objects.hashCode(getKey()) ^ Objects.hashCode(getValue());
    }

    @Override
    public String toString() {
        return getKey() + "=" + getValue();
    }
}
