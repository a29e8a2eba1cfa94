package org.thalweg.remote;

import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filemerging.SegmentFileStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.runtime.state.filesystem.FsSegmentDataInputStream;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.apache.flink.util.IOUtils;

/** Opens and names the kinds of stream handle that Flink has. */
@Internal
public final class StreamHandles {
    private StreamHandles() {}

    /** Where the bytes are, in the words of someone who has to go and look. */
    public static String describe(StreamStateHandle handle) {
        if (handle instanceof FileStateHandle) {
            return ((FileStateHandle) handle).getFilePath().toString();
        }
        if (handle instanceof SegmentFileStateHandle) {
            SegmentFileStateHandle segment = (SegmentFileStateHandle) handle;
            return segment.getFilePath() + " (the part from byte " + segment.getStartPos() + ")";
        }
        if (handle instanceof ByteStreamStateHandle) {
            return ((ByteStreamStateHandle) handle).getHandleName() + " (inline in _metadata)";
        }
        return handle.toString();
    }

    /**
     * Opens a stream that outlives the calling thread. {@link StreamStateHandle#openInputStream}
     * would put it in that thread's safety net, which closes it when the task or checkpoint ends.
     */
    static FSDataInputStream openUnguarded(StreamStateHandle handle) throws IOException {
        if (handle instanceof FileStateHandle) {
            return openUnguarded(((FileStateHandle) handle).getFilePath());
        }
        if (handle instanceof SegmentFileStateHandle) {
            SegmentFileStateHandle segment = (SegmentFileStateHandle) handle;
            FSDataInputStream file = openUnguarded(segment.getFilePath());
            try {
                return new FsSegmentDataInputStream(
                        file, segment.getStartPos(), segment.getStateSize());
            } catch (IOException | RuntimeException e) {
                IOUtils.closeQuietly(file);
                throw e;
            }
        }
        return handle.openInputStream();
    }

    private static FSDataInputStream openUnguarded(Path file) throws IOException {
        return FileSystem.getUnguardedFileSystem(file.toUri()).open(file);
    }
}
