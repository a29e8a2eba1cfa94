package org.thalweg.testing;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.RunnableFuture;
import java.util.function.Function;
import org.apache.flink.api.common.JobID;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.checkpoint.SnapshotType;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointStorageAccess;
import org.apache.flink.runtime.state.CheckpointStorageLocation;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SharedStateRegistry;
import org.apache.flink.runtime.state.SharedStateRegistryImpl;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.StateUtil;
import org.apache.flink.runtime.state.storage.FileSystemCheckpointStorage;
import org.apache.flink.streaming.api.operators.StreamOperatorStateHandler;
import org.apache.flink.util.concurrent.FutureUtils;

/**
 * The JobManager's part in checkpoints, stepped by hand. It stores them in real files, retains the
 * latest one, and deletes what Flink would delete.
 */
public final class Coordinator {
    private final SharedStateRegistry registry = new SharedStateRegistryImpl();
    private final Path folder;
    private final URI savepoints;
    private final CheckpointStorageAccess storage;
    private long lastId;
    private List<KeyedStateHandle> latest = List.of();

    public Coordinator(Path parentFolder) throws IOException {
        this(parentFolder, Path::toUri);
    }

    /** Reaches its folder through the file system that {@code address} chooses. */
    public Coordinator(Path parentFolder, Function<Path, URI> address) throws IOException {
        folder = Files.createTempDirectory(parentFolder, "storage-");
        savepoints = address.apply(folder.resolve("savepoints"));
        storage =
                new FileSystemCheckpointStorage(address.apply(checkpointFolder()), 1024)
                        .createCheckpointStorage(new JobID());
        storage.initializeBaseLocationsForCheckpoint();
    }

    public Path checkpointFolder() {
        return folder.resolve("checkpoints");
    }

    /** The handles of the latest completed checkpoint; none before the first. */
    public List<KeyedStateHandle> latest() {
        return latest;
    }

    /** Takes a checkpoint from start to end, and tells the backends. */
    public List<KeyedStateHandle> checkpoint(AbstractKeyedStateBackend<?>... subtasks)
            throws Exception {
        Pending pending = trigger(CheckpointType.CHECKPOINT, List.of(subtasks));
        pending.complete();
        pending.notifyCompleted();
        return latest;
    }

    public List<KeyedStateHandle> savepoint(
            SavepointFormatType format, AbstractKeyedStateBackend<?>... subtasks) throws Exception {
        return trigger(SavepointType.savepoint(format), List.of(subtasks)).acknowledge();
    }

    /** Runs the synchronous part only. */
    public Pending trigger(SnapshotType type, List<? extends AbstractKeyedStateBackend<?>> subtasks)
            throws Exception {
        long id = ++lastId;
        CheckpointStorageLocation location =
                type.isSavepoint()
                        ? storage.initializeLocationForSavepoint(id, savepoints.toString())
                        : storage.initializeLocationForCheckpoint(id);
        CheckpointOptions options = new CheckpointOptions(type, location.getLocationReference());
        Pending pending = new Pending(id, type, subtasks);
        for (AbstractKeyedStateBackend<?> subtask : subtasks) {
            pending.uploads.add(start(subtask, id, location, options));
        }
        return pending;
    }

    /** Starts a snapshot of any type as a stream operator does. */
    public static RunnableFuture<SnapshotResult<KeyedStateHandle>> start(
            AbstractKeyedStateBackend<?> subtask,
            long id,
            CheckpointStreamFactory streams,
            CheckpointOptions options)
            throws Exception {
        if (options.getCheckpointType() instanceof SavepointType savepoint
                && savepoint.getFormatType() == SavepointFormatType.CANONICAL) {
            return StreamOperatorStateHandler.prepareCanonicalSavepoint(
                            subtask, new CloseableRegistry())
                    .snapshot(id, id, streams, options);
        }
        return subtask.snapshot(id, id, streams, options);
    }

    /** A snapshot that has been triggered. */
    public final class Pending {
        private final long id;
        private final SnapshotType type;
        private final List<AbstractKeyedStateBackend<?>> subtasks;
        private final List<RunnableFuture<SnapshotResult<KeyedStateHandle>>> uploads =
                new ArrayList<>();
        private List<KeyedStateHandle> acknowledged;

        private Pending(
                long id, SnapshotType type, List<? extends AbstractKeyedStateBackend<?>> subtasks) {
            this.id = id;
            this.type = type;
            this.subtasks = List.copyOf(subtasks);
        }

        /** Runs the asynchronous part on this thread, with the JobManager not yet told. */
        public List<SnapshotResult<KeyedStateHandle>> upload() throws Exception {
            List<SnapshotResult<KeyedStateHandle>> results = new ArrayList<>();
            for (RunnableFuture<SnapshotResult<KeyedStateHandle>> upload : uploads) {
                results.add(FutureUtils.runIfNotDoneAndGet(upload));
            }
            return results;
        }

        /** Uploads, and registers the shared files, which resolves placeholders. */
        public List<KeyedStateHandle> acknowledge() throws Exception {
            if (acknowledged == null) {
                acknowledged = new ArrayList<>();
                for (SnapshotResult<KeyedStateHandle> result : upload()) {
                    if (result.getJobManagerOwnedSnapshot() != null) {
                        acknowledged.add(result.getJobManagerOwnedSnapshot());
                    }
                }
                if (!type.isSavepoint()) {
                    registry.registerAll(acknowledged, id);
                }
            }
            return acknowledged;
        }

        /** Makes this the latest checkpoint and deletes the one before. No backend is told. */
        public void complete() throws Exception {
            List<KeyedStateHandle> subsumed = latest;
            latest = acknowledge();
            StateUtil.bestEffortDiscardAllStateObjects(subsumed);
            registry.unregisterUnusedState(id);
        }

        /** Cancels what has not run and discards what has. No backend is told. */
        public void abort() throws Exception {
            for (RunnableFuture<SnapshotResult<KeyedStateHandle>> upload : uploads) {
                StateUtil.discardStateFuture(upload);
            }
        }

        public void notifyCompleted() throws Exception {
            for (AbstractKeyedStateBackend<?> subtask : subtasks) {
                subtask.notifyCheckpointComplete(id);
            }
        }

        public void notifyAborted() throws Exception {
            for (AbstractKeyedStateBackend<?> subtask : subtasks) {
                subtask.notifyCheckpointAborted(id);
            }
        }
    }
}
