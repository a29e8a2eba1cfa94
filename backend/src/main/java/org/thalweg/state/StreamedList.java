package org.thalweg.state;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Spliterator;
import java.util.Spliterators;
import javax.annotation.Nullable;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.util.Preconditions;
import org.thalweg.engine.BufferInput;
import org.thalweg.engine.Cursor;
import org.thalweg.engine.CursorIterator;
import org.thalweg.engine.View;

/**
 * A list too large for the heap, as it was when it was asked for. A job may iterate it any number
 * of times, so its view lasts until it is garbage.
 *
 * <p>Flink's own backends return a mutable {@link List}, and evictors and jobs rely on that. So
 * what an iterator removes stays out of later passes, and access by index loads the whole list.
 */
final class StreamedList<E> extends AbstractList<E> {
    private final StateContext<?> context;
    private final int state;
    private final View view;
    private final TypeSerializer<E> serializer;

    /** By position in the view. */
    private final BitSet removed = new BitSet();

    private long storedCount = -1;
    @Nullable private List<E> loaded;

    StreamedList(StateContext<?> context, int state, View view, TypeSerializer<E> serializer) {
        this.context = context;
        this.state = state;
        this.view = context.pins.hold(view);
        this.serializer = serializer;
    }

    /** Brings all elements to the heap, and releases the view. */
    List<E> load() {
        if (loaded == null) {
            List<E> elements = new ArrayList<>();
            forEach(elements::add);
            loaded = elements;
            view.close();
        }
        return loaded;
    }

    @Override
    public Iterator<E> iterator() {
        return loaded == null ? new Pass() : loaded.iterator();
    }

    @Override
    public Spliterator<E> spliterator() {
        return Spliterators.spliteratorUnknownSize(iterator(), Spliterator.ORDERED);
    }

    @Override
    public int size() {
        if (loaded != null) {
            return loaded.size();
        }
        if (storedCount < 0) {
            try (Cursor cells = cells()) {
                storedCount = cells.countRemaining();
            }
        }
        return (int) Math.min(storedCount - removed.cardinality(), Integer.MAX_VALUE);
    }

    @Override
    public E get(int index) {
        return load().get(index);
    }

    @Override
    public E set(int index, E element) {
        return load().set(index, element);
    }

    @Override
    public void add(int index, E element) {
        load().add(index, element);
    }

    @Override
    public E remove(int index) {
        return load().remove(index);
    }

    private Cursor cells() {
        return view.cells(state, context.store.keyGroups());
    }

    private final class Pass implements Iterator<E> {
        private final BufferInput input = new BufferInput();
        private final Iterator<E> stored =
                new CursorIterator<>(
                        context.pins.hold(cells()),
                        cell -> serializer.deserialize(cell.value(input)));

        /** Of the next element in the view, and in the list as the job sees it. */
        private long position;

        private long index;

        /** The position of the element that may be removed. */
        private long last = -1;

        @Override
        public boolean hasNext() {
            if (loaded != null) {
                return index < loaded.size();
            }
            for (; position < removed.length() && removed.get((int) position); position++) {
                stored.next();
            }
            return stored.hasNext();
        }

        @Override
        public E next() {
            if (!hasNext()) {
                throw new NoSuchElementException();
            }
            E element = loaded == null ? stored.next() : loaded.get((int) index);
            last = position++;
            index++;
            return element;
        }

        @Override
        public void remove() {
            Preconditions.checkState(last >= 0, "remove() must follow a call of next().");
            index--;
            if (loaded == null) {
                removed.set(Math.toIntExact(last));
            } else {
                loaded.remove((int) index);
            }
            last = -1;
        }
    }
}
