package org.thalweg.state;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.thalweg.engine.BufferInput;
import org.thalweg.engine.CursorIterator;
import org.thalweg.engine.View;

/**
 * A list too large for the heap, as it was when it was asked for. A job may iterate it any number
 * of times, so its view lasts until it is garbage.
 */
final class StreamedList<E> implements Iterable<E> {
    private final StateContext<?> context;
    private final int state;
    private final View view;
    private final TypeSerializer<E> serializer;

    StreamedList(StateContext<?> context, int state, View view, TypeSerializer<E> serializer) {
        this.context = context;
        this.state = state;
        this.view = context.pins.hold(view);
        this.serializer = serializer;
    }

    @Override
    public Iterator<E> iterator() {
        BufferInput input = new BufferInput();
        return new CursorIterator<>(
                context.pins.hold(view.cells(state, context.store.keyGroups())),
                cell -> serializer.deserialize(cell.value(input)));
    }

    /** Reads all elements and releases the view. */
    List<E> drain() {
        List<E> elements = new ArrayList<>();
        forEach(elements::add);
        view.close();
        return elements;
    }
}
