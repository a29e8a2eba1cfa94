package org.thalweg.timer;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.runtime.state.PriorityComparable;
import org.apache.flink.runtime.state.RegisteredPriorityQueueStateBackendMetaInfo;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueElement;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.apache.flink.util.FlinkRuntimeException;
import org.apache.flink.util.StateMigrationException;
import org.thalweg.engine.Pins;
import org.thalweg.engine.Session;
import org.thalweg.engine.Shape;
import org.thalweg.engine.Store;
import org.thalweg.state.RegisteredState;
import org.thalweg.state.StatePolicy;
import org.thalweg.state.StateRegistry;

/** Makes the timer queues of one backend. A name has one queue, since the queue caches its head. */
public final class TimerQueueFactory {
    private final Store store;
    private final Session session;
    private final Pins pins;
    private final StateRegistry registry;
    private final StatePolicy policy;
    private final int numberOfKeyGroups;

    private final Map<String, TimerQueue<?>> queues = new HashMap<>();
    private final Map<String, MirroredQueue<?>> mirrors = new HashMap<>();
    private final Set<String> declared = new HashSet<>();

    public TimerQueueFactory(
            Store store,
            Session session,
            Pins pins,
            StateRegistry registry,
            StatePolicy policy,
            int numberOfKeyGroups) {
        this.store = store;
        this.session = session;
        this.pins = pins;
        this.registry = registry;
        this.policy = policy;
        this.numberOfKeyGroups = numberOfKeyGroups;
    }

    /**
     * Returns the queue with this name.
     *
     * @param provisional whether the changelog declares it for its replay, before the job does
     */
    public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
            KeyGroupedInternalPriorityQueue<T> declare(
                    String name, TypeSerializer<T> serializer, boolean provisional) {
        RegisteredState state = registry.find(name);
        if (state == null) {
            state =
                    registry.add(
                            new RegisteredPriorityQueueStateBackendMetaInfo<>(name, serializer));
        } else if (!declared.contains(name)) {
            evolve(state, serializer);
            mirrors.remove(name);
        }
        TimerQueue<T> queue = queueOf(state);
        if (provisional) {
            state.allowSerializerUpgrades();
            declared.remove(name);
        } else if (declared.add(name)) {
            policy.announceTimers(state);
        }
        return serializer instanceof TimerSerializer ? queue : mirrorOf(state, queue);
    }

    @SuppressWarnings("unchecked")
    private <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
            MirroredQueue<T> mirrorOf(RegisteredState state, TimerQueue<T> stored) {
        RegisteredPriorityQueueStateBackendMetaInfo<T> metaInfo = metaInfo(state);
        return (MirroredQueue<T>)
                mirrors.computeIfAbsent(
                        state.name(),
                        name ->
                                new MirroredQueue<>(
                                        stored,
                                        metaInfo.getElementSerializer(),
                                        store.keyGroups(),
                                        numberOfKeyGroups));
    }

    private <T extends Keyed<?>> void evolve(RegisteredState state, TypeSerializer<T> serializer) {
        if (state.shape() != Shape.TIMERS) {
            throw refusal(state, "Its name is that of a key/value state.");
        }
        TimerQueue<T> queue = queueOf(state);
        RegisteredPriorityQueueStateBackendMetaInfo<T> metaInfo = metaInfo(state);
        TypeSerializerSchemaCompatibility<T> compatibility =
                metaInfo.updateElementSerializer(serializer);
        if (compatibility.isIncompatible()) {
            throw refusal(state, "The new priority queue serializer must not be incompatible.");
        } else if (compatibility.isCompatibleAfterMigration()) {
            queue.migrateTo(metaInfo.getElementSerializer());
        } else {
            queue.use(metaInfo.getElementSerializer());
        }
    }

    @SuppressWarnings("unchecked")
    private <T extends Keyed<?>> TimerQueue<T> queueOf(RegisteredState state) {
        RegisteredPriorityQueueStateBackendMetaInfo<T> metaInfo = metaInfo(state);
        return (TimerQueue<T>)
                queues.computeIfAbsent(
                        state.name(),
                        name ->
                                new TimerQueue<>(
                                        store,
                                        session,
                                        pins,
                                        state.id(),
                                        numberOfKeyGroups,
                                        metaInfo.getElementSerializer()));
    }

    @SuppressWarnings("unchecked")
    private static <T> RegisteredPriorityQueueStateBackendMetaInfo<T> metaInfo(
            RegisteredState state) {
        return (RegisteredPriorityQueueStateBackendMetaInfo<T>) state.metaInfo();
    }

    private static FlinkRuntimeException refusal(RegisteredState state, String reason) {
        return new FlinkRuntimeException(
                new StateMigrationException(
                        "Cannot restore the timers '" + state.name() + "'. " + reason));
    }
}
