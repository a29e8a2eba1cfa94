package org.thalweg.remote;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import javax.annotation.Nullable;

/**
 * Keeps streams open between reads, since on an object store each open or seek is a request.
 *
 * <p>An open stream holds one of the file system's connections, and those are shared by the whole
 * process, so there is one pool and one bound for all stores. No I/O happens under its lock.
 */
final class StreamPool {
    static final int MAX_IDLE_STREAMS = 12;

    /** The streams for scattered reads of one file. A second one lets a scan start beside them. */
    private static final int STREAMS_PER_FILE = 2;

    static final StreamPool OF_PROCESS = new StreamPool();

    /** The least recently used comes first. */
    private final List<Idle> idle = new ArrayList<>();

    /**
     * Takes the stream best placed to read at {@code offset}; null asks for a new one. Scans, such
     * as downloads, and scattered reads do not share streams: each would slow the other down.
     */
    @Nullable
    OpenStream take(Object file, long offset) {
        OpenStream stream = remove(file, offset);
        if (stream != null && stream.position() == offset && !stream.suitsAScan()) {
            stream.close();
            return null;
        }
        return stream;
    }

    @Nullable
    private synchronized OpenStream remove(Object file, long offset) {
        Idle oldest = null;
        int streams = 0;
        for (Idle candidate : idle) {
            if (candidate.file != file) {
                continue;
            }
            if (candidate.stream.position() == offset) {
                idle.remove(candidate);
                return candidate.stream;
            }
            if (!candidate.stream.isScanning() && streams++ == 0) {
                oldest = candidate;
            }
        }
        boolean mayOpen = streams < STREAMS_PER_FILE && idle.size() < MAX_IDLE_STREAMS;
        if (oldest == null || offset == 0 || mayOpen) {
            return null;
        }
        idle.remove(oldest);
        return oldest.stream;
    }

    void offer(Object file, OpenStream stream) {
        Idle evicted;
        synchronized (this) {
            idle.add(new Idle(file, stream));
            evicted = idle.size() > MAX_IDLE_STREAMS ? idle.remove(0) : null;
        }
        if (evicted != null) {
            evicted.stream.close();
        }
    }

    /** Closes the idle streams of a file. */
    void close(Object file) {
        List<OpenStream> closing = new ArrayList<>();
        synchronized (this) {
            for (Iterator<Idle> each = idle.iterator(); each.hasNext(); ) {
                Idle candidate = each.next();
                if (candidate.file == file) {
                    closing.add(candidate.stream);
                    each.remove();
                }
            }
        }
        closing.forEach(OpenStream::close);
    }

    private static final class Idle {
        final Object file;
        final OpenStream stream;

        Idle(Object file, OpenStream stream) {
            this.file = file;
            this.stream = stream;
        }
    }
}
