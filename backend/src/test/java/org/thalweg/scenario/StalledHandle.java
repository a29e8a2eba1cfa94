package org.thalweg.scenario;

import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FSDataInputStreamWrapper;
import org.apache.flink.runtime.state.PhysicalStateHandleID;
import org.apache.flink.runtime.state.StreamStateHandle;

/** A stored file whose second half never arrives. As with a socket, only closing ends the wait. */
final class StalledHandle implements StreamStateHandle {
    private static final long serialVersionUID = 1L;

    private final StreamStateHandle file;
    private final transient CountDownLatch stalled;

    StalledHandle(StreamStateHandle file, CountDownLatch stalled) {
        this.file = file;
        this.stalled = stalled;
    }

    @Override
    public FSDataInputStream openInputStream() throws IOException {
        CompletableFuture<Void> closed = new CompletableFuture<>();
        return new FSDataInputStreamWrapper(file.openInputStream()) {
            @Override
            public int read() throws IOException {
                stallIfPastHalf(1);
                return super.read();
            }

            @Override
            public int read(byte[] into) throws IOException {
                return read(into, 0, into.length);
            }

            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                stallIfPastHalf(length);
                return super.read(into, offset, length);
            }

            @Override
            public void close() throws IOException {
                closed.complete(null);
                super.close();
            }

            private void stallIfPastHalf(int length) throws IOException {
                if (getPos() + length > file.getStateSize() / 2) {
                    stalled.countDown();
                    closed.join();
                    throw new IOException("Stream closed");
                }
            }
        };
    }

    @Override
    public Optional<byte[]> asBytesIfInMemory() {
        return Optional.empty();
    }

    @Override
    public PhysicalStateHandleID getStreamStateHandleID() {
        return file.getStreamStateHandleID();
    }

    @Override
    public void discardState() throws Exception {
        file.discardState();
    }

    @Override
    public long getStateSize() {
        return file.getStateSize();
    }
}
