package org.thalweg.timer;

import javax.annotation.Nullable;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.KeyExtractorFunction;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.runtime.state.PriorityComparable;
import org.apache.flink.runtime.state.PriorityComparator;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueElement;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueSet;

/**
 * A queue of elements other than Flink's timers. Their bytes need not start with their priority, so
 * copies on the heap keep the order, and the engine only stores them for snapshots.
 */
final class MirroredQueue<
                T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
        extends HeapPriorityQueueSet<T> {
    private static final int INITIAL_CAPACITY = 16;

    private final TimerQueue<T> stored;
    private final TypeSerializer<T> serializer;

    MirroredQueue(
            TimerQueue<T> stored,
            TypeSerializer<T> serializer,
            KeyGroupRange keyGroups,
            int numberOfKeyGroups) {
        super(
                PriorityComparator.forPriorityComparableObjects(),
                KeyExtractorFunction.forKeyedObjects(),
                INITIAL_CAPACITY,
                keyGroups,
                numberOfKeyGroups);
        this.stored = stored;
        this.serializer = serializer;
        stored.iterator().forEachRemaining(super::add);
    }

    @Override
    public boolean add(T element) {
        stored.add(element);
        return super.add(serializer.copy(element));
    }

    @Override
    public boolean remove(T element) {
        stored.remove(element);
        return super.remove(element);
    }

    @Nullable
    @Override
    public T poll() {
        T head = super.poll();
        if (head != null) {
            stored.remove(head);
        }
        return head;
    }
}
