package org.thalweg.remote;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.util.IOUtils;

/** A stream on a remote file, and where it stands. One thread reads; any thread may close. */
final class OpenStream implements Closeable {
    /** Each chunk may cost a request of its own. */
    private static final int CHUNK_BYTES = 256 * 1024;

    private final FSDataInputStream stream;
    private final byte[] chunk = new byte[CHUNK_BYTES];
    private long position;
    private boolean scanning;
    private boolean wentBack;

    OpenStream(StreamStateHandle file) throws IOException {
        stream = StreamHandles.openUnguarded(file);
    }

    long position() {
        return position;
    }

    /** Whether the last read started the file, or went on where the one before had ended. */
    boolean isScanning() {
        return scanning;
    }

    /** Hadoop's S3 client makes a request for every read, once a stream has sought backwards. */
    boolean suitsAScan() {
        return !wentBack;
    }

    /** Fills {@code into}, however few bytes the file system hands over at a time. */
    void read(long offset, ByteBuffer into) throws IOException {
        scanning = offset == position;
        wentBack |= offset < position;
        if (!scanning) {
            stream.seek(offset);
            position = offset;
        }
        while (into.hasRemaining()) {
            int read = stream.read(chunk, 0, Math.min(chunk.length, into.remaining()));
            if (read <= 0) {
                throw new EOFException(
                        "no data at byte " + position + ", with " + into.remaining() + " to go");
            }
            into.put(chunk, 0, read);
            position += read;
        }
    }

    @Override
    public void close() {
        IOUtils.closeQuietly(stream);
    }
}
