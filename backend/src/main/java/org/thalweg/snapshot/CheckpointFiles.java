package org.thalweg.snapshot;

import static org.apache.flink.util.Preconditions.checkNotNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.checkpoint.filemerging.FileMergingSnapshotManager;
import org.apache.flink.runtime.state.CheckpointStateOutputStream;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.CheckpointedStateScope;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.PlaceholderStreamStateHandle;
import org.apache.flink.runtime.state.StateUtil;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.apache.flink.util.function.ThrowingConsumer;
import org.thalweg.remote.RemoteStorage;
import org.thalweg.snapshot.NativeSnapshot.PlannedFile;
import org.thalweg.snapshot.Snapshots.Origin;

/** The files of one checkpoint in checkpoint storage, as they are uploaded or referred to. */
final class CheckpointFiles {
    private final CheckpointStreamFactory streams;
    private final CheckpointedStateScope scope;
    private final RemoteStorage remote;

    /** What the JobManager is told: placeholders stand for the files that it already has. */
    private final List<HandleAndLocalPath> reported = new ArrayList<>();

    private final List<HandleAndLocalPath> actual = new ArrayList<>();
    private final List<StreamStateHandle> reused = new ArrayList<>();
    private final List<StreamStateHandle> written = new ArrayList<>();

    CheckpointFiles(
            CheckpointStreamFactory streams, CheckpointedStateScope scope, RemoteStorage remote) {
        this.streams = streams;
        this.scope = scope;
        this.remote = remote;
    }

    void add(PlannedFile file, NativeSnapshot snapshot, CloseableRegistry cancel)
            throws IOException {
        if (file.reuse == PlannedFile.UPLOAD) {
            upload(file.id, snapshot, cancel);
        } else {
            refer(file);
        }
    }

    /** Writes the meta stream, and with it completes the handle. */
    IncrementalRemoteKeyedStateHandle complete(
            Origin origin, long checkpointId, byte[] metaStream, CloseableRegistry cancel)
            throws IOException {
        StreamStateHandle meta =
                write(CheckpointedStateScope.EXCLUSIVE, cancel, out -> out.write(metaStream));
        streams.reusePreviousStateHandle(reused);
        boolean shared = scope == CheckpointedStateScope.SHARED;
        return new IncrementalRemoteKeyedStateHandle(
                origin.backend,
                origin.keyGroups,
                checkpointId,
                shared ? reported : new ArrayList<>(),
                shared ? new ArrayList<>() : reported,
                meta,
                written.stream().mapToLong(StreamStateHandle::getStateSize).sum());
    }

    /** The real handles of the files that later checkpoints may reuse. */
    List<HandleAndLocalPath> shared() {
        return scope == CheckpointedStateScope.SHARED ? actual : new ArrayList<>();
    }

    /** Deletes what was written for a checkpoint that will not be acknowledged. */
    void discard() {
        written.forEach(StateUtil::discardStateObjectQuietly);
    }

    private void upload(String fileId, NativeSnapshot snapshot, CloseableRegistry cancel)
            throws IOException {
        StreamStateHandle handle;
        try (VerifiedFile file = snapshot.read(fileId)) {
            handle = write(scope, cancel, out -> file.transferTo(out::write));
        }
        reported.add(HandleAndLocalPath.of(handle, fileId));
        actual.add(HandleAndLocalPath.of(handle, fileId));
        if (scope == CheckpointedStateScope.SHARED) {
            snapshot.uploaded(fileId, remote.register(handle));
        }
    }

    /** Sending the real handle again would let an aborted checkpoint delete the file. */
    private void refer(PlannedFile file) throws IOException {
        StreamStateHandle handle = remote.handle(file.reuse);
        if (handle == null) {
            throw new IOException("The store was closed while it was being checkpointed.");
        }
        StreamStateHandle placeholder =
                new PlaceholderStreamStateHandle(
                        handle.getStreamStateHandleID(),
                        handle.getStateSize(),
                        FileMergingSnapshotManager.isFileMergingHandle(handle));
        reported.add(HandleAndLocalPath.of(placeholder, file.id));
        actual.add(HandleAndLocalPath.of(handle, file.id));
        reused.add(handle);
    }

    private StreamStateHandle write(
            CheckpointedStateScope streamScope,
            CloseableRegistry cancel,
            ThrowingConsumer<CheckpointStateOutputStream, IOException> content)
            throws IOException {
        CheckpointStateOutputStream out = streams.createCheckpointStateOutputStream(streamScope);
        cancel.registerCloseable(out);
        // An S3 client starts its upload threads here. They outlive the job and its class loader.
        try (TemporaryClassLoaderContext ignored = RemoteStorage.flinkClassLoader()) {
            content.accept(out);
            StreamStateHandle handle = checkNotNull(out.closeAndGetHandle(), "an empty stream");
            written.add(handle);
            cancel.unregisterCloseable(out);
            return handle;
        } finally {
            // Closing a stream that has not given a handle deletes its file.
            if (cancel.unregisterCloseable(out)) {
                IOUtils.closeQuietly(out);
            }
        }
    }
}
