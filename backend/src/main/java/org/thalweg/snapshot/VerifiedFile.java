package org.thalweg.snapshot;

import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.thalweg.engine.NativeObject;

/**
 * One of the engine's files, read from start to end. Its checksum is verified before the last bytes
 * are handed over, so damage never gets into a checkpoint.
 */
@Internal
public final class VerifiedFile extends NativeObject {
    private static final int CHUNK_BYTES = 256 * 1024;

    /** Takes a file's bytes, piece by piece. */
    public interface Sink {
        void write(byte[] bytes, int offset, int length) throws IOException;
    }

    /** Takes over the handle of an engine's upload. */
    public VerifiedFile(long handle) {
        super(handle);
    }

    public void transferTo(Sink sink) throws IOException {
        byte[] chunk = new byte[CHUNK_BYTES];
        for (int length = read(handle(), chunk); length > 0; length = read(handle(), chunk)) {
            sink.write(chunk, 0, length);
        }
    }

    private static native int read(long upload, byte[] into);
}
