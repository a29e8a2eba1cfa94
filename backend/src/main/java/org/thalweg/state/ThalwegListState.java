package org.thalweg.state;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import javax.annotation.Nullable;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.internal.InternalListState;
import org.apache.flink.util.Preconditions;
import org.thalweg.engine.BufferInput;
import org.thalweg.engine.Cursor;
import org.thalweg.engine.Session;
import org.thalweg.engine.View;

/** A list is a row with one cell per element. */
@SuppressWarnings("NullAway.Init")
final class ThalwegListState<K, N, E> extends RowState<K, N, List<E>>
        implements InternalListState<K, N, E> {
    /** Up to this size a list is handed over whole; a larger one is streamed. */
    private static final int WHOLE_LIST_BYTES = 8 << 20;

    /** Many elements go to the engine in pieces of about this size. */
    private static final int PIECE_BYTES = 128 << 10;

    private static final int QUERY_DELIMITER = ',';

    private final BufferInput element = new BufferInput();
    private TypeSerializer<E> elementSerializer;

    ThalwegListState(StateContext<K> context, int id) {
        super(context, id);
    }

    @Override
    void declare(Declaration<N, List<E>> declaration) {
        super.declare(declaration);
        elementSerializer = ((ListSerializer<E>) serializer).getElementSerializer();
    }

    @Nullable
    @Override
    public Iterable<E> get() throws IOException {
        selectRow();
        if (session.scan(false, false, Integer.MAX_VALUE, WHOLE_LIST_BYTES)) {
            View view = session.viewRow();
            session.trim();
            return new StreamedList<>(context, id, view, elementSerializer);
        }
        BufferInput scanned = session.output();
        if (scanned.available() == 0) {
            return null;
        }
        List<E> elements = new ArrayList<>();
        while (scanned.available() > 0) {
            elements.add(elementSerializer.deserialize(scanned.nextPart(element)));
        }
        session.trim();
        return elements;
    }

    @Nullable
    @Override
    public List<E> getInternal() throws IOException {
        Iterable<E> elements = get();
        return elements instanceof StreamedList
                ? ((StreamedList<E>) elements).drain()
                : (List<E>) elements;
    }

    @Override
    public void add(E value) throws IOException {
        Preconditions.checkNotNull(value, "You cannot add null to a ListState.");
        selectRow();
        writeElement(value);
        session.append();
    }

    @Override
    public void addAll(List<E> values) throws IOException {
        write(values, false);
    }

    @Override
    public void update(List<E> values) throws IOException {
        write(values, true);
    }

    @Override
    public void updateInternal(List<E> values) throws IOException {
        write(values, true);
    }

    private void write(List<E> values, boolean replace) throws IOException {
        Preconditions.checkNotNull(values, "List of values to add cannot be null.");
        for (E value : values) {
            Preconditions.checkNotNull(value, "You cannot add null to a ListState.");
        }
        if (values.isEmpty()) {
            if (replace) {
                clear();
            }
            return;
        }
        boolean replacing = replace;
        selectRow();
        for (E value : values) {
            if (session.bytesAfterRow() > PIECE_BYTES) {
                send(replacing);
                replacing = false;
                selectRow();
            }
            writeElement(value);
        }
        send(replacing);
    }

    private void send(boolean replace) {
        if (replace) {
            session.replace();
        } else {
            session.append();
        }
    }

    private void writeElement(E value) throws IOException {
        int mark = session.beginElement();
        elementSerializer.serialize(value, session.input());
        session.endElement(mark);
    }

    @Override
    public void mergeNamespaces(N target, @Nullable Collection<N> sources) {
        if (sources != null) {
            for (N source : sources) {
                if (source != null) {
                    move(source, target);
                }
            }
        }
    }

    /** Moves the elements as bytes. */
    private void move(N source, N target) {
        setCurrentNamespace(source);
        selectRow();
        if (session.scan(false, false, Integer.MAX_VALUE, WHOLE_LIST_BYTES)) {
            moveInPieces(target);
        } else if (session.output().available() > 0) {
            // A scan frames elements just as an append expects them.
            byte[] elements = session.output().readRemaining();
            session.clear();
            setCurrentNamespace(target);
            selectRow();
            session.input().write(elements);
            session.append();
        }
    }

    private void moveInPieces(N target) {
        try (View view = session.viewRow();
                Cursor cells = view.cells(id, context.store.keyGroups())) {
            session.clear();
            setCurrentNamespace(target);
            boolean more = cells.next();
            while (more) {
                selectRow();
                do {
                    int mark = session.beginElement();
                    session.input().write(cells.value());
                    session.endElement(mark);
                    more = cells.next();
                } while (more && session.bytesAfterRow() <= PIECE_BYTES);
                session.append();
            }
        }
    }

    @Nullable
    @Override
    byte[] readSerialized(Session own) throws IOException {
        BufferInput scanned = scanWhole(own, false);
        if (scanned.available() == 0) {
            return null;
        }
        DataOutputSerializer joined = new DataOutputSerializer(scanned.available());
        BufferInput part = new BufferInput();
        joined.write(scanned.nextPart(part).readRemaining());
        while (scanned.available() > 0) {
            joined.write(QUERY_DELIMITER);
            joined.write(scanned.nextPart(part).readRemaining());
        }
        return joined.getCopyOfBuffer();
    }
}
