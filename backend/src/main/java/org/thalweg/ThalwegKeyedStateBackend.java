package org.thalweg;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.RunnableFuture;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.VisibleForTesting;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.PriorityComparable;
import org.apache.flink.runtime.state.SavepointResources;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.StateBackend.KeyedStateBackendParameters;
import org.apache.flink.runtime.state.StateSnapshotTransformer.StateSnapshotTransformFactory;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueElement;
import org.thalweg.engine.Budget;
import org.thalweg.engine.Store;
import org.thalweg.line.KeyedBackendBase;
import org.thalweg.line.Tracking;
import org.thalweg.snapshot.Snapshots;
import org.thalweg.state.CurrentKey;
import org.thalweg.state.KeyStreams;
import org.thalweg.state.StateContext;
import org.thalweg.state.StateFactory;
import org.thalweg.state.StatePolicy;
import org.thalweg.timer.TimerQueueFactory;

/**
 * The keyed state of one subtask.
 *
 * <p>{@link #close} may come from any thread, and only ends waits and I/O. {@link #dispose} frees
 * everything; it belongs to the task thread and may be repeated.
 */
@Internal
public final class ThalwegKeyedStateBackend<K> extends KeyedBackendBase<K> {
    private final BackendResources resources;
    private final StateFactory<K> states;
    private final TimerQueueFactory timers;
    private final KeyStreams<K> keys;
    private final Snapshots<K> snapshots;

    ThalwegKeyedStateBackend(
            KeyedStateBackendParameters<K> parameters,
            Tracking tracking,
            BackendResources resources,
            CurrentKey<K> key,
            StatePolicy policy,
            long heapListBytes,
            Snapshots<K> snapshots) {
        super(parameters, key.serializer(), tracking, resources.cancellation, key);
        this.resources = resources;
        Store store = resources.store;
        StateContext<K> context =
                new StateContext<>(store, resources.session, key, resources.pins, heapListBytes);
        this.states = new StateFactory<>(context, resources.registry, policy, ttlTimeProvider);
        this.keys = new KeyStreams<>(context, resources.registry);
        this.timers =
                new TimerQueueFactory(
                        store,
                        resources.timerSession,
                        resources.pins,
                        resources.registry,
                        policy,
                        numberOfKeyGroups);
        this.snapshots = snapshots;
    }

    @Override
    @SuppressWarnings("TypeParameterUnusedInFormals")
    public <N, SV, SEV, S extends State, IS extends S> IS createOrUpdateInternalState(
            TypeSerializer<N> namespaceSerializer,
            StateDescriptor<S, SV> descriptor,
            StateSnapshotTransformFactory<SEV> transformer)
            throws Exception {
        return createOrUpdateInternalState(namespaceSerializer, descriptor, transformer, false);
    }

    @Override
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    public <N, SV, SEV, S extends State, IS extends S> IS createOrUpdateInternalState(
            TypeSerializer<N> namespaceSerializer,
            StateDescriptor<S, SV> descriptor,
            StateSnapshotTransformFactory<SEV> transformer,
            boolean allowFutureMetadataUpdates)
            throws Exception {
        return (IS)
                states.declare(
                        namespaceSerializer, descriptor, transformer, allowFutureMetadataUpdates);
    }

    @Override
    public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
            KeyGroupedInternalPriorityQueue<T> create(String name, TypeSerializer<T> serializer) {
        return create(name, serializer, false);
    }

    @Override
    public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
            KeyGroupedInternalPriorityQueue<T> create(
                    String name, TypeSerializer<T> serializer, boolean allowFutureMetadataUpdates) {
        return timers.declare(name, serializer, allowFutureMetadataUpdates);
    }

    @Override
    public <N> Stream<K> getKeys(String state, N namespace) {
        return getKeys(Collections.singletonList(state), namespace);
    }

    @SuppressWarnings("MissingOverride") // Flink 2.0 does not declare it.
    public <N> Stream<K> getKeys(List<String> names, N namespace) {
        return keys.keys(names, namespace);
    }

    @Override
    public <N> Stream<Tuple2<K, N>> getKeysAndNamespaces(String state) {
        return keys.keysAndNamespaces(state);
    }

    @Override
    public int numKeyValueStateEntries() {
        return keys.countEntries();
    }

    @Override
    public RunnableFuture<SnapshotResult<KeyedStateHandle>> snapshot(
            long id, long timestamp, CheckpointStreamFactory streams, CheckpointOptions options)
            throws Exception {
        resources.releaseUnused();
        return snapshots.snapshot(id, streams, options);
    }

    @Override
    public SavepointResources<K> savepoint() throws Exception {
        resources.releaseUnused();
        return snapshots.savepoint();
    }

    @Override
    public void notifyCheckpointComplete(long id) throws Exception {
        snapshots.notifyCheckpointComplete(id);
    }

    @Override
    public void notifyCheckpointAborted(long id) throws Exception {
        snapshots.notifyCheckpointAborted(id);
    }

    @Override
    public boolean isSafeToReuseKVState() {
        return true;
    }

    @Override
    public void dispose() {
        super.dispose();
        resources.close();
    }

    @VisibleForTesting
    public Store store() {
        return resources.store;
    }

    @VisibleForTesting
    public Budget budget() {
        return resources.budget;
    }
}
