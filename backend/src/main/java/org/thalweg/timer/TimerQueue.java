package org.thalweg.timer;

import java.io.IOException;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import javax.annotation.Nullable;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.FlinkRuntimeException;
import org.thalweg.engine.BufferInput;
import org.thalweg.engine.Cursor;
import org.thalweg.engine.CursorIterator;
import org.thalweg.engine.Pins;
import org.thalweg.engine.Session;
import org.thalweg.engine.Store;
import org.thalweg.engine.View;

/**
 * A set of timers in the engine, ordered by the time that starts their serialized form.
 *
 * <p>Flink peeks on every watermark and registration, so the head is kept here. It is always read
 * back from the engine: a caller's timer may hold a key whose memory the caller reuses.
 */
final class TimerQueue<T extends Keyed<?>> implements KeyGroupedInternalPriorityQueue<T> {
    private final Store store;
    private final Session session;
    private final Pins pins;
    private final int state;
    private final int numberOfKeyGroups;

    private TypeSerializer<T> serializer;
    @Nullable private T head;
    private boolean headKnown;

    TimerQueue(
            Store store,
            Session session,
            Pins pins,
            int state,
            int numberOfKeyGroups,
            TypeSerializer<T> serializer) {
        this.store = store;
        this.session = session;
        this.pins = pins;
        this.state = state;
        this.numberOfKeyGroups = numberOfKeyGroups;
        this.serializer = serializer;
    }

    /** Changes to a serializer that reads the stored timers as they are. */
    void use(TypeSerializer<T> newSerializer) {
        serializer = newSerializer;
        headKnown = false;
    }

    /** Rewrites the stored timers for a serializer that cannot read them. */
    void migrateTo(TypeSerializer<T> newSerializer) {
        try (View view = store.view(state);
                Cursor stale = view.rows(state, store.keyGroups());
                CursorIterator<T> timers = read(view.rows(state, store.keyGroups()))) {
            // All go first, since the new bytes of one timer may equal the old bytes of another.
            while (stale.next()) {
                session.beginRow(state, stale.keyGroup(), stale.row());
                session.removeTimer();
            }
            use(newSerializer);
            timers.forEachRemaining(this::add);
        }
    }

    @Nullable
    @Override
    public T peek() {
        if (!headKnown) {
            readHead(false);
        }
        return head;
    }

    @Nullable
    @Override
    public T poll() {
        T polled = peek();
        if (polled != null) {
            readHead(true);
        }
        return polled;
    }

    @Override
    public boolean add(T timer) {
        select(timer);
        return noteHeadChange(session.addTimer());
    }

    @Override
    public boolean remove(T timer) {
        select(timer);
        return noteHeadChange(session.removeTimer());
    }

    @Override
    public void addAll(@Nullable Collection<? extends T> timers) {
        if (timers != null) {
            timers.forEach(this::add);
        }
    }

    @Override
    public boolean isEmpty() {
        return peek() == null;
    }

    /** Reads the whole queue. */
    @Override
    public int size() {
        try (Cursor timers = cursor(store.keyGroups())) {
            return (int) Math.min(timers.countRemaining(), Integer.MAX_VALUE);
        }
    }

    @Override
    public CloseableIterator<T> iterator() {
        return read(pins.hold(cursor(store.keyGroups())));
    }

    @Override
    public Set<T> getSubsetForKeyGroup(int keyGroup) {
        Set<T> subset = new HashSet<>();
        try (CursorIterator<T> timers = read(cursor(KeyGroupRange.of(keyGroup, keyGroup)))) {
            timers.forEachRemaining(subset::add);
        }
        return subset;
    }

    private boolean noteHeadChange(boolean changed) {
        headKnown &= !changed;
        return changed;
    }

    private void select(T timer) {
        int keyGroup = KeyGroupRangeAssignment.assignToKeyGroup(timer.getKey(), numberOfKeyGroups);
        int start = session.begin();
        try {
            serializer.serialize(timer, session.input());
        } catch (IOException e) {
            throw new FlinkRuntimeException("Could not serialize a timer.", e);
        }
        session.selectRow(state, keyGroup, start);
    }

    private void readHead(boolean pollFirst) {
        headKnown = false;
        try {
            head =
                    session.peekTimer(state, pollFirst)
                            ? serializer.deserialize(session.output())
                            : null;
        } catch (IOException e) {
            throw new FlinkRuntimeException("Could not deserialize a timer.", e);
        }
        headKnown = true;
    }

    private Cursor cursor(KeyGroupRange keyGroups) {
        try (View view = store.view(state)) {
            return view.rows(state, keyGroups);
        }
    }

    private CursorIterator<T> read(Cursor timers) {
        TypeSerializer<T> present = serializer;
        BufferInput input = new BufferInput();
        return new CursorIterator<>(timers, timer -> present.deserialize(input.wrap(timer.row())));
    }
}
