package org.thalweg.state;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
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

/** A list is a row whose cells hold its elements in order. */
@SuppressWarnings("NullAway.Init")
final class ThalwegListState<K, N, E> extends RowState<K, N, List<E>>
        implements InternalListState<K, N, E> {
    /** Small enough for the buffer that a session keeps. */
    private static final int BATCH_BYTES = 224 << 10;

    /** Up to this size one call moves a list; a larger one is read through a view. */
    private static final int MOVE_BYTES = 8 << 20;

    private static final int QUERY_DELIMITER = ',';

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
    public List<E> get() throws IOException {
        selectRow();
        if (scanBatch(false)) {
            return getLong();
        }
        BufferInput scanned = session.output();
        if (scanned.available() == 0) {
            return null;
        }
        List<E> elements = new ArrayList<>(scanned.estimateParts());
        scanned.readParts(elementSerializer, elements);
        session.trim();
        return elements;
    }

    /** Goes on after the first batch. No object is made before the list is known to fit. */
    private List<E> getLong() throws IOException {
        BufferInput scanned = session.output();
        Deque<byte[]> batches = new ArrayDeque<>();
        long bytes = 0;
        boolean more = true;
        while (true) {
            byte[] lastKey = more ? scanned.takeLastKey() : null;
            bytes += scanned.available();
            if (bytes > context.heapListBytes) {
                return stream();
            }
            batches.add(scanned.readRemaining());
            if (lastKey == null) {
                break;
            }
            selectRow();
            session.input().write(lastKey);
            more = scanBatch(true);
        }
        session.trim();
        BufferInput batch = new BufferInput();
        int estimate = 0;
        for (byte[] each : batches) {
            estimate += batch.wrap(each).estimateParts();
        }
        List<E> elements = new ArrayList<>(estimate);
        while (!batches.isEmpty()) {
            batch.wrap(batches.remove()).readParts(elementSerializer, elements);
        }
        return elements;
    }

    private List<E> stream() {
        selectRow();
        return new StreamedList<>(context, id, session.viewRow(), elementSerializer);
    }

    @Nullable
    @Override
    public List<E> getInternal() throws IOException {
        List<E> elements = get();
        return elements instanceof StreamedList ? ((StreamedList<E>) elements).load() : elements;
    }

    /** Returns whether there is more. */
    private boolean scanBatch(boolean resume) {
        int bytes = (int) Math.min(BATCH_BYTES, context.heapListBytes);
        return session.scan(resume, false, Integer.MAX_VALUE, bytes);
    }

    @Override
    public void add(E value) throws IOException {
        Preconditions.checkNotNull(value, "You cannot add null to a ListState.");
        selectRow();
        session.addElement(value, elementSerializer);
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

    private void write(List<E> list, boolean replace) throws IOException {
        Preconditions.checkNotNull(list, "List of values to add cannot be null.");
        // The list may be a lazy view that reads state, which it must not do in the midst of a
        // write.
        @SuppressWarnings("unchecked")
        E[] values = (E[]) list.toArray();
        for (E value : values) {
            Preconditions.checkNotNull(value, "You cannot add null to a ListState.");
        }
        if (values.length == 0) {
            if (replace) {
                clear();
            }
            return;
        }
        boolean replacing = replace;
        selectRow();
        for (E value : values) {
            if (session.holdsPiece()) {
                session.writeList(replacing);
                replacing = false;
                selectRow();
            }
            session.addElement(value, elementSerializer);
        }
        session.writeList(replacing);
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
        int bytes = (int) Math.min(MOVE_BYTES, context.heapListBytes);
        if (session.scan(false, false, Integer.MAX_VALUE, bytes)) {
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
                    session.addElement(cells.value(), 0, cells.valueLength());
                    more = cells.next();
                } while (more && !session.holdsPiece());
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
