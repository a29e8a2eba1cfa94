package org.thalweg.remote;

import static java.util.stream.Collectors.toList;
import static org.apache.flink.util.Preconditions.checkNotNull;

import java.io.EOFException;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.annotation.Nullable;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;

/**
 * Where the bytes of one remote file are. A file in the store's own folder is cut into parts: it is
 * written while the local disk is short, and some clients stage a whole object on that disk.
 */
final class Copy {
    static final int PART_BYTES = 32 << 20;

    private final List<StreamStateHandle> parts = new CopyOnWriteArrayList<>();
    @Nullable private final Path ownFile;

    /** What the last part still takes. Only the thread that writes the file uses it. */
    int roomInPart;

    private Copy(@Nullable Path ownFile) {
        this.ownFile = ownFile;
    }

    static Copy borrowed(StreamStateHandle handle) {
        Copy copy = new Copy(null);
        copy.parts.add(handle);
        return copy;
    }

    static Copy own(Path file) {
        return new Copy(file);
    }

    Path addPart() {
        Path part = checkNotNull(ownFile).suffix("." + parts.size());
        parts.add(new FileStateHandle(part, -1));
        roomInPart = PART_BYTES;
        return part;
    }

    long partBytes() {
        return ownFile == null ? Long.MAX_VALUE : PART_BYTES;
    }

    StreamStateHandle firstPart() {
        return parts.get(0);
    }

    StreamStateHandle partAt(long offset) throws EOFException {
        long index = offset / partBytes();
        if (index >= parts.size()) {
            throw new EOFException("no data at byte " + offset);
        }
        return parts.get((int) index);
    }

    /** The files that go with this copy: none if it is in checkpoint storage. */
    List<Path> ownParts() {
        return ownFile == null
                ? Collections.emptyList()
                : parts.stream()
                        .map(part -> ((FileStateHandle) part).getFilePath())
                        .collect(toList());
    }

    void closeIdleStreams() {
        parts.forEach(StreamPool.OF_PROCESS::close);
    }
}
