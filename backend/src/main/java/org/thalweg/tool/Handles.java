package org.thalweg.tool;

import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.OperatorStateHandle;
import org.apache.flink.runtime.state.StateObject;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.changelog.ChangelogStateBackendHandle;
import org.apache.flink.runtime.state.changelog.ChangelogStateHandleStreamImpl;
import org.apache.flink.runtime.state.filemerging.SegmentFileStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;

/** Walks the tree of handles in a checkpoint's metadata. */
final class Handles {
    private Handles() {}

    /** All that the operator's subtasks stored, with a changelog's wrapper taken off. */
    static Stream<StateObject> of(OperatorState operator) {
        return operator.getStates().stream()
                .flatMap(subtask -> subtask.getDiscardables().stream())
                .flatMap(Handles::unwrap);
    }

    static Stream<StateObject> unwrap(StateObject handle) {
        if (handle instanceof ChangelogStateBackendHandle) {
            ChangelogStateBackendHandle changelog = (ChangelogStateBackendHandle) handle;
            return Stream.concat(
                    changelog.getMaterializedStateHandles().stream(),
                    changelog.getNonMaterializedStateHandles().stream());
        }
        return Stream.of(handle);
    }

    /** The streams that hold a handle's bytes. A handle that keeps them in itself has none. */
    static Stream<StreamStateHandle> streams(StateObject handle) {
        if (handle instanceof IncrementalRemoteKeyedStateHandle) {
            IncrementalRemoteKeyedStateHandle keyed = (IncrementalRemoteKeyedStateHandle) handle;
            return Stream.concat(
                    Stream.of(keyed.getMetaDataStateHandle()),
                    Stream.concat(keyed.getSharedState().stream(), keyed.getPrivateState().stream())
                            .map(HandleAndLocalPath::getHandle));
        }
        if (handle instanceof ChangelogStateHandleStreamImpl) {
            return ((ChangelogStateHandleStreamImpl) handle)
                    .getHandlesAndOffsets().stream().map(part -> part.f0);
        }
        if (handle instanceof KeyGroupsStateHandle) {
            return streams(((KeyGroupsStateHandle) handle).getDelegateStateHandle());
        }
        if (handle instanceof OperatorStateHandle) {
            return streams(((OperatorStateHandle) handle).getDelegateStateHandle());
        }
        boolean hasBytes = handle instanceof StreamStateHandle && handle.getStateSize() > 0;
        return hasBytes ? Stream.of((StreamStateHandle) handle) : Stream.empty();
    }

    /** The file that holds a stream; none if the stream is inline in the metadata. */
    static Optional<Path> file(StreamStateHandle stream) {
        if (stream instanceof FileStateHandle) {
            return Optional.of(((FileStateHandle) stream).getFilePath());
        }
        if (stream instanceof SegmentFileStateHandle) {
            return Optional.of(((SegmentFileStateHandle) stream).getFilePath());
        }
        return Optional.empty();
    }
}
