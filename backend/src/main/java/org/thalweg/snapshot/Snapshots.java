package org.thalweg.snapshot;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.RunnableFuture;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.SnapshotType.SharingFilesStrategy;
import org.apache.flink.runtime.state.AbstractStateBackend;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.CheckpointedStateScope;
import org.apache.flink.runtime.state.DoneFuture;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedBackendSerializationProxy;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.LocalRecoveryConfig;
import org.apache.flink.runtime.state.SavepointResources;
import org.apache.flink.runtime.state.SnapshotExecutionType;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.StateBackend.KeyedStateBackendParameters;
import org.apache.flink.runtime.state.StreamCompressionDecorator;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.thalweg.engine.Pins;
import org.thalweg.engine.Store;
import org.thalweg.remote.RemoteStorage;
import org.thalweg.snapshot.NativeSnapshot.Sharing;
import org.thalweg.state.RegisteredState;
import org.thalweg.state.StateRegistry;

/**
 * The synchronous part of a store's checkpoints and savepoints. It runs on the task thread, does no
 * I/O, and hands the rest to objects that fail cleanly once the store is disposed.
 */
@Internal
public final class Snapshots<K> {
    private static final long NO_CHECKPOINT_ID = -1;

    private final Store store;
    private final StateRegistry states;
    private final RemoteStorage remote;
    private final Pins pins;
    private final TypeSerializer<K> keySerializer;
    private final CloseableRegistry cancelRegistry;
    private final boolean incremental;
    private final Origin origin;
    private final int numberOfKeyGroups;
    private final StreamCompressionDecorator compression;
    private final LocalRecoveryConfig localRecovery;

    public Snapshots(
            KeyedStateBackendParameters<K> parameters,
            Store store,
            StateRegistry states,
            RemoteStorage remote,
            Pins pins,
            TypeSerializer<K> keySerializer,
            CloseableRegistry cancelRegistry,
            boolean incremental,
            long generation) {
        this.store = store;
        this.states = states;
        this.remote = remote;
        this.pins = pins;
        this.keySerializer = keySerializer;
        this.cancelRegistry = cancelRegistry;
        this.incremental = incremental;
        this.origin = new Origin(parameters.getKeyGroupRange(), generation);
        this.numberOfKeyGroups = parameters.getNumberOfKeyGroups();
        this.compression =
                AbstractStateBackend.getCompressionDecorator(
                        parameters.getEnv().getExecutionConfig());
        this.localRecovery = parameters.getEnv().getTaskStateManager().createLocalRecoveryConfig();
    }

    /** Starts a checkpoint or a native savepoint. */
    public RunnableFuture<SnapshotResult<KeyedStateHandle>> snapshot(
            long checkpointId, CheckpointStreamFactory streams, CheckpointOptions options)
            throws IOException {
        List<StateMetaInfoSnapshot> metaInfos = new ArrayList<>();
        for (RegisteredState state : states.all()) {
            metaInfos.add(state.metaInfo().snapshot());
        }
        if (metaInfos.isEmpty()) {
            return DoneFuture.of(SnapshotResult.empty());
        }
        KeyedBackendSerializationProxy<K> serializers =
                new KeyedBackendSerializationProxy<>(keySerializer, metaInfos, false);

        Sharing sharing = sharing(options.getCheckpointType().getSharingFilesStrategy());
        if (sharing == Sharing.INCREMENTAL) {
            forbidWhatCannotBeReused(streams);
        }
        boolean savepoint = sharing == Sharing.NONE;
        CheckpointFiles files =
                new CheckpointFiles(
                        streams,
                        incremental && !savepoint
                                ? CheckpointedStateScope.SHARED
                                : CheckpointedStateScope.EXCLUSIVE,
                        remote);
        LocalBackup backup =
                localRecovery.isLocalBackupEnabled() && !savepoint
                        ? new LocalBackup(localRecovery, checkpointId)
                        : null;
        NativeSnapshot snapshot = take(checkpointId, sharing);
        return new CheckpointWriter(origin, checkpointId, snapshot, serializers, files, backup)
                .toAsyncSnapshotFutureTask(cancelRegistry);
    }

    /** Starts a canonical savepoint, which Flink itself then writes. */
    public SavepointResources<K> savepoint() {
        return new SavepointResources<>(
                new CanonicalSavepoint<>(
                        take(NO_CHECKPOINT_ID, Sharing.NONE),
                        states.all(),
                        keySerializer,
                        origin.keyGroups,
                        numberOfKeyGroups,
                        compression),
                SnapshotExecutionType.ASYNCHRONOUS);
    }

    public void notifyCheckpointComplete(long checkpointId) {
        NativeSnapshot.confirm(store.handle(), checkpointId);
    }

    public void notifyCheckpointAborted(long checkpointId) {
        NativeSnapshot.abort(store.handle(), checkpointId);
    }

    /** Flink never releases a snapshot that it starts just as the task is being cancelled. */
    private NativeSnapshot take(long checkpointId, Sharing sharing) {
        return pins.hold(NativeSnapshot.take(store, checkpointId, sharing));
    }

    private Sharing sharing(SharingFilesStrategy strategy) {
        if (strategy == SharingFilesStrategy.NO_SHARING) {
            return Sharing.NONE;
        }
        return incremental && strategy == SharingFilesStrategy.FORWARD_BACKWARD
                ? Sharing.INCREMENTAL
                : Sharing.FULL;
    }

    /** File merging retires a file that is mostly dead by refusing the parts that still live. */
    private void forbidWhatCannotBeReused(CheckpointStreamFactory streams) {
        for (long copy : NativeSnapshot.reusableCopies(store.handle())) {
            StreamStateHandle handle = remote.handle(copy);
            if (handle != null && !streams.couldReuseStateHandle(handle)) {
                NativeSnapshot.forbidReuse(store.handle(), copy);
            }
        }
    }

    /** What every handle of one store says about where it came from. */
    static final class Origin {
        final UUID backend = UUID.randomUUID();
        final KeyGroupRange keyGroups;
        final long generation;

        Origin(KeyGroupRange keyGroups, long generation) {
            this.keyGroups = keyGroups;
            this.generation = generation;
        }
    }
}
