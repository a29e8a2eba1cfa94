package org.thalweg.restore;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend.KeyedStateBackendParameters;
import org.apache.flink.runtime.state.StateSerializerProvider;
import org.thalweg.engine.Store;
import org.thalweg.remote.RemoteStorage;
import org.thalweg.snapshot.MetaStream;
import org.thalweg.state.StateRegistry;

/**
 * Fills a new store from the handles that Flink gives it: Thalweg's own, canonical savepoints, and
 * checkpoints of RocksDB and of the heap backend. Any other handle is refused, never skipped.
 *
 * <p>It writes only to the store, so freeing the store cleans up after a failure.
 */
@Internal
public final class Restore<K> {
    private final KeyedStateBackendParameters<K> parameters;
    private final Store store;
    private final RemoteStorage remote;
    private final RestoredSchema<K> schema;
    private final Path scratch;

    /** {@code scratch} is a local folder in which RocksDB may open one of its checkpoints. */
    public Restore(
            KeyedStateBackendParameters<K> parameters,
            Store store,
            StateRegistry states,
            RemoteStorage remote,
            StateSerializerProvider<K> keySerializer,
            Path scratch) {
        this.parameters = parameters;
        this.store = store;
        this.remote = remote;
        this.scratch = scratch;
        this.schema = new RestoredSchema<>(keySerializer, states);
    }

    /**
     * Restores, and returns the generation that the store's snapshots are to carry.
     *
     * @param lazy whether to start before the files have arrived
     */
    public long run(boolean lazy) throws Exception {
        CloseableRegistry cancelRegistry = parameters.getCancelStreamRegistry();
        Closeable cancel =
                () -> {
                    store.cancel();
                    remote.cancel();
                };
        cancelRegistry.registerCloseable(cancel);
        try {
            return restore(lazy);
        } finally {
            cancelRegistry.unregisterCloseable(cancel);
        }
    }

    private long restore(boolean lazy) throws Exception {
        NativeRestore<K> own = new NativeRestore<>(parameters, schema, remote);
        List<KeyedStateHandle> foreign = new ArrayList<>();
        for (KeyedStateHandle handle : parameters.getStateHandles()) {
            if (handle instanceof IncrementalKeyedStateHandle
                    && MetaStream.isThalweg(
                            ((IncrementalKeyedStateHandle) handle).getMetaDataStateHandle())) {
                own.add((IncrementalKeyedStateHandle) handle);
            } else if (handle != null) {
                foreign.add(handle);
            }
        }

        // Where handles overlap, Thalweg's own descend from the others.
        UnclaimedKeyGroups unclaimed = new UnclaimedKeyGroups(parameters.getKeyGroupRange());
        long generation = own.into(store, unclaimed, lazy);
        try (CanonicalImport<K> entries =
                new CanonicalImport<>(store, schema, parameters.getNumberOfKeyGroups())) {
            for (KeyedStateHandle handle : foreign) {
                for (KeyGroupRange keyGroups : unclaimed.claim(handle.getKeyGroupRange())) {
                    importFrom(handle, keyGroups, entries);
                }
            }
        }
        return generation;
    }

    private void importFrom(
            KeyedStateHandle handle, KeyGroupRange keyGroups, CanonicalImport<K> entries)
            throws Exception {
        Adoption<K> adoption = new Adoption<>(parameters, schema, entries, scratch);
        if (handle instanceof IncrementalKeyedStateHandle) {
            adoption.fromRocksDb(handle, keyGroups);
        } else if (handle instanceof KeyGroupsStateHandle) {
            KeyGroupsStateHandle stream = (KeyGroupsStateHandle) handle;
            if (SavepointReader.isCanonical(stream)) {
                new SavepointReader<>(parameters, schema, entries).read(stream, keyGroups);
            } else {
                adoption.fromHeap(stream, keyGroups);
            }
        } else {
            throw new IOException(
                    "Thalweg cannot restore from a "
                            + handle.getClass().getName()
                            + ". Take a canonical savepoint with the backend that wrote it, and"
                            + " restore from that.");
        }
    }
}
