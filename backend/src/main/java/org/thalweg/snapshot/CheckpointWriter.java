package org.thalweg.snapshot;

import java.io.IOException;
import java.util.concurrent.CancellationException;
import javax.annotation.Nullable;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.AsyncSnapshotCallable;
import org.apache.flink.runtime.state.KeyedBackendSerializationProxy;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SnapshotResult;
import org.thalweg.snapshot.NativeSnapshot.Plan;
import org.thalweg.snapshot.NativeSnapshot.PlannedFile;
import org.thalweg.snapshot.Snapshots.Origin;

/**
 * The asynchronous part of a checkpoint or native savepoint. Several may run at once, and share
 * nothing. One that fails or is cancelled leaves no file behind.
 */
final class CheckpointWriter extends AsyncSnapshotCallable<SnapshotResult<KeyedStateHandle>> {
    private final Origin origin;
    private final long checkpointId;
    private final NativeSnapshot snapshot;
    private final KeyedBackendSerializationProxy<?> serializers;
    private final CheckpointFiles files;
    @Nullable private final LocalBackup backup;

    CheckpointWriter(
            Origin origin,
            long checkpointId,
            NativeSnapshot snapshot,
            KeyedBackendSerializationProxy<?> serializers,
            CheckpointFiles files,
            @Nullable LocalBackup backup) {
        this.origin = origin;
        this.checkpointId = checkpointId;
        this.snapshot = snapshot;
        this.serializers = serializers;
        this.files = files;
        this.backup = backup;
    }

    @Override
    protected SnapshotResult<KeyedStateHandle> callInternal() throws IOException {
        boolean completed = false;
        try {
            SnapshotResult<KeyedStateHandle> result = write();
            // Flink drops the result of a cancelled future without discarding it.
            if (snapshotCloseableRegistry.isClosed()) {
                throw new CancellationException();
            }
            completed = true;
            return result;
        } finally {
            if (!completed) {
                // Cancelling interrupts, and object store clients then refuse to delete.
                boolean interrupted = Thread.interrupted();
                files.discard();
                if (backup != null) {
                    backup.discard();
                }
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
            }
        }
    }

    @Override
    protected void cleanupProvidedResources() {
        snapshot.close();
    }

    private SnapshotResult<KeyedStateHandle> write() throws IOException {
        snapshotCloseableRegistry.registerCloseable(snapshot::cancel);
        Plan plan = snapshot.plan();
        for (PlannedFile file : plan.files) {
            files.add(file, snapshot, snapshotCloseableRegistry);
        }

        DataOutputSerializer serialized = new DataOutputSerializer(4096);
        serializers.write(serialized);
        byte[] metaStream =
                new MetaStream(origin.generation, serialized.getCopyOfBuffer(), plan.manifest)
                        .toBytes();
        KeyedStateHandle handle =
                files.complete(origin, checkpointId, metaStream, snapshotCloseableRegistry);
        KeyedStateHandle local =
                backup == null
                        ? null
                        : backup.write(origin, snapshot, plan.files, metaStream, files.shared());
        snapshot.finish();
        return local == null
                ? SnapshotResult.of(handle)
                : SnapshotResult.withLocalState(handle, local);
    }
}
