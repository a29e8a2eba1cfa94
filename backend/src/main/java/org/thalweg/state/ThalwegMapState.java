package org.thalweg.state;

import java.io.IOException;
import java.util.Iterator;
import java.util.Map;
import javax.annotation.Nullable;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.internal.InternalMapState;
import org.thalweg.engine.BufferInput;
import org.thalweg.engine.Session;

/** A map is a row with one cell per entry. A cell's value is a null flag and then the value. */
@SuppressWarnings("NullAway.Init")
final class ThalwegMapState<K, N, UK, UV> extends RowState<K, N, Map<UK, UV>>
        implements InternalMapState<K, N, UK, UV> {
    private final BufferInput scanned = new BufferInput();
    private TypeSerializer<UK> keySerializer;
    private TypeSerializer<UV> valueSerializer;

    ThalwegMapState(StateContext<K> context, int id) {
        super(context, id);
    }

    @Override
    void declare(Declaration<N, Map<UK, UV>> declaration) {
        super.declare(declaration);
        keySerializer = ((MapSerializer<UK, UV>) serializer).getKeySerializer();
        valueSerializer = ((MapSerializer<UK, UV>) serializer).getValueSerializer();
    }

    @Nullable
    @Override
    public UV get(UK key) throws IOException {
        selectCell(key);
        return session.getCell() ? readValue(session.output()) : null;
    }

    @Override
    public void put(UK key, @Nullable UV value) throws IOException {
        selectCell(key);
        putSelected(value);
    }

    @Override
    public void putAll(@Nullable Map<UK, UV> map) throws IOException {
        if (map != null) {
            for (Map.Entry<UK, UV> entry : map.entrySet()) {
                put(entry.getKey(), entry.getValue());
            }
        }
    }

    @Override
    public void remove(UK key) throws IOException {
        selectCell(key);
        session.removeCell();
    }

    @Override
    public boolean contains(UK key) throws IOException {
        selectCell(key);
        return session.containsCell();
    }

    @Override
    public boolean isEmpty() {
        selectRow();
        return session.isEmpty();
    }

    // As with RocksDB, entries() reads the key that is current when the iteration starts, whereas
    // keys() and values() stay with the one that is current now.
    @Override
    public Iterable<Map.Entry<UK, UV>> entries() {
        return this::iterator;
    }

    @Override
    public Iterator<Map.Entry<UK, UV>> iterator() {
        return new MapIterator.Entries<>(currentRow());
    }

    @Override
    public Iterable<UK> keys() {
        MapRow<UK, UV> row = currentRow();
        return () -> new MapIterator.Keys<>(row);
    }

    @Override
    public Iterable<UV> values() {
        MapRow<UK, UV> row = currentRow();
        return () -> new MapIterator.Values<>(row);
    }

    private MapRow<UK, UV> currentRow() {
        selectRow();
        return new MapRow<>(
                this, context.key.getCurrentKeyGroupIndex(), session.input().copyFrom(0));
    }

    private void selectCell(UK key) throws IOException {
        selectRow();
        session.serialize(key, keySerializer);
    }

    /** Writes the cell whose key is the session's input after the row. */
    void putSelected(@Nullable UV value) throws IOException {
        session.endCell();
        session.input().writeBoolean(value == null);
        if (value != null) {
            session.serialize(value, valueSerializer);
        }
        session.putCell();
    }

    UK readKey(byte[] batch, int start, int length) throws IOException {
        return keySerializer.deserialize(scanned.wrap(batch, start, length));
    }

    @Nullable
    UV readValue(byte[] batch, int start, int length) throws IOException {
        return readValue(scanned.wrap(batch, start, length));
    }

    @Nullable
    private UV readValue(BufferInput input) throws IOException {
        return input.readBoolean() ? null : valueSerializer.deserialize(input);
    }

    @Nullable
    @Override
    byte[] readSerialized(Session own) throws IOException {
        BufferInput cells = scanWhole(own, true);
        if (cells.available() == 0) {
            return null;
        }
        DataOutputSerializer entries = new DataOutputSerializer(cells.available());
        BufferInput part = new BufferInput();
        while (cells.available() > 0) {
            entries.write(cells.nextPart(part).readRemaining());
            boolean isNull = cells.nextPart(part).readBoolean();
            entries.writeBoolean(isNull);
            if (!isNull) {
                entries.write(part.readRemaining());
            }
        }
        return entries.getCopyOfBuffer();
    }
}
