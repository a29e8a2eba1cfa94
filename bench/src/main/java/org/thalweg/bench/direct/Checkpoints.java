package org.thalweg.bench.direct;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.RunnableFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.state.CheckpointStorageAccess;
import org.apache.flink.runtime.state.CheckpointStorageLocation;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SavepointResources;
import org.apache.flink.runtime.state.SavepointSnapshotStrategy;
import org.apache.flink.runtime.state.SharedStateRegistry;
import org.apache.flink.runtime.state.SharedStateRegistryImpl;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.SnapshotStrategyRunner;
import org.apache.flink.runtime.state.storage.FileSystemCheckpointStorage;
import org.thalweg.bench.harness.Setup;

/** Plays Flink's checkpoint coordinator for subtasks with no job, and retains one checkpoint. */
final class Checkpoints {
    private final List<Subtask> subtasks;
    private final Setup setup;
    private final CheckpointStorageAccess storage;
    private final SharedStateRegistry registry = new SharedStateRegistryImpl();
    private final long intervalNanos;
    private final List<Future<SnapshotResult<KeyedStateHandle>>> pending = new ArrayList<>();

    private long id;
    private long lastStartNanos = System.nanoTime();
    private long uploadedBytes;

    Checkpoints(Setup setup, List<Subtask> subtasks) throws IOException {
        this.setup = setup;
        this.subtasks = subtasks;
        this.storage = storage(setup, new JobID());
        this.intervalNanos =
                setup.config().get(CheckpointingOptions.CHECKPOINTING_INTERVAL).toNanos();
        storage.initializeBaseLocationsForCheckpoint();
    }

    static CheckpointStorageAccess storage(Setup setup, JobID job) throws IOException {
        return FileSystemCheckpointStorage.createFromConfig(
                        setup.config(), Checkpoints.class.getClassLoader())
                .createCheckpointStorage(job);
    }

    /** Starts a checkpoint if one is due, or completes one whose upload has ended. Never waits. */
    void poll() throws Exception {
        if (pending.isEmpty()) {
            if (System.nanoTime() - lastStartNanos >= intervalNanos) {
                start();
            }
        } else if (pending.stream().allMatch(Future::isDone)) {
            complete();
        }
    }

    /** Takes a checkpoint now, and waits for it. */
    List<KeyedStateHandle> take() throws Exception {
        if (!pending.isEmpty()) {
            complete();
        }
        start();
        return complete();
    }

    /** The bytes uploaded since this was last called. */
    long drainUploadedBytes() {
        long bytes = uploadedBytes;
        uploadedBytes = 0;
        return bytes;
    }

    KeyedStateHandle canonicalSavepoint(Subtask subtask) throws Exception {
        String folder = setup.config().get(CheckpointingOptions.CHECKPOINTS_DIRECTORY);
        CheckpointStorageLocation location = storage.initializeLocationForSavepoint(++id, folder);
        CheckpointOptions options =
                CheckpointOptions.alignedNoTimeout(
                        SavepointType.savepoint(SavepointFormatType.CANONICAL),
                        location.getLocationReference());
        SavepointResources<Long> resources = subtask.backend().savepoint();
        RunnableFuture<SnapshotResult<KeyedStateHandle>> write =
                new SnapshotStrategyRunner<>(
                                "savepoint",
                                new SavepointSnapshotStrategy<>(resources.getSnapshotResources()),
                                new CloseableRegistry(),
                                resources.getPreferredSnapshotExecutionType())
                        .snapshot(id, System.currentTimeMillis(), location, options);
        write.run();
        return write.get().getJobManagerOwnedSnapshot();
    }

    private void start() throws Exception {
        lastStartNanos = System.nanoTime();
        CheckpointStorageLocation location = storage.initializeLocationForCheckpoint(++id);
        CheckpointOptions options = CheckpointOptions.forCheckpointWithDefaultLocation();
        for (Subtask subtask : subtasks) {
            RunnableFuture<SnapshotResult<KeyedStateHandle>> upload =
                    subtask.backend().snapshot(id, System.currentTimeMillis(), location, options);
            pending.add(upload);
            new Thread(upload, "checkpoint " + id).start();
        }
    }

    private List<KeyedStateHandle> complete() throws Exception {
        List<KeyedStateHandle> handles = new ArrayList<>();
        for (Future<SnapshotResult<KeyedStateHandle>> upload : pending) {
            KeyedStateHandle handle = upload.get().getJobManagerOwnedSnapshot();
            handle.registerSharedStates(registry, id);
            uploadedBytes += handle.getCheckpointedSize();
            handles.add(handle);
        }
        pending.clear();
        registry.unregisterUnusedState(id);
        for (Subtask subtask : subtasks) {
            ((CheckpointListener) subtask.backend()).notifyCheckpointComplete(id);
        }
        return handles;
    }
}
