package org.thalweg.testing;

import java.io.IOException;
import java.net.URI;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FSDataInputStreamWrapper;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FSDataOutputStreamWrapper;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.local.LocalFileSystem;

/** Local files under the scheme {@code flaky}, which behave as badly as a test asks. */
public final class FlakyFileSystem extends LocalFileSystem {
    public static final String SCHEME = "flaky";

    private static volatile Faults faults = new Faults();

    /** Mends the file system, and returns the switches that apply from now on. */
    public static Faults reset() {
        faults = new Faults();
        return faults;
    }

    public static URI uri(java.nio.file.Path folder) {
        return URI.create(SCHEME + "://" + folder.toUri().getRawPath());
    }

    /** What goes wrong, and what was seen. */
    public static final class Faults {
        public volatile int maxBytesPerRead = Integer.MAX_VALUE;

        /** So many of the next reads fail, each breaking its stream for good. */
        public final AtomicInteger droppedConnections = new AtomicInteger();

        /** Files can be created this many more times. */
        public final AtomicInteger createsLeft = new AtomicInteger(Integer.MAX_VALUE);

        /** Reads and writes of more bytes than this hang until closed or interrupted. */
        public volatile int hangAboveBytes = Integer.MAX_VALUE;

        /** Gains a permit whenever a call starts to hang. */
        public final Semaphore hanging = new Semaphore(0);

        public final AtomicInteger seeks = new AtomicInteger();
        public final AtomicInteger opened = new AtomicInteger();
        public final AtomicInteger stillOpen = new AtomicInteger();

        private void hangIfAsked(int bytes, CountDownLatch closed) throws IOException {
            if (bytes > hangAboveBytes) {
                hanging.release();
                try {
                    closed.await();
                } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                }
                throw new IOException("the connection was closed");
            }
        }
    }

    @Override
    public URI getUri() {
        return URI.create(SCHEME + ":///");
    }

    @Override
    public FSDataInputStream open(Path file) throws IOException {
        if (Thread.currentThread().getContextClassLoader() == null) {
            throw new IOException("real file systems need a context class loader");
        }
        return new Input(super.open(file), faults);
    }

    @Override
    public FSDataOutputStream create(Path file, WriteMode mode) throws IOException {
        if (faults.createsLeft.getAndDecrement() <= 0) {
            throw new IOException("the storage is unavailable");
        }
        return new Output(super.create(file, mode), faults);
    }

    private static final class Input extends FSDataInputStreamWrapper {
        private final Faults faults;
        private final CountDownLatch closed = new CountDownLatch(1);
        private boolean broken;

        Input(FSDataInputStream file, Faults faults) {
            super(file);
            this.faults = faults;
            faults.opened.incrementAndGet();
            faults.stillOpen.incrementAndGet();
        }

        @Override
        public void seek(long offset) throws IOException {
            faults.seeks.incrementAndGet();
            super.seek(offset);
        }

        @Override
        public int read(byte[] into) throws IOException {
            return read(into, 0, into.length);
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            faults.hangIfAsked(length, closed);
            broken = broken || faults.droppedConnections.getAndUpdate(n -> Math.max(0, n - 1)) > 0;
            if (broken) {
                throw new IOException("connection reset");
            }
            return super.read(into, offset, Math.min(length, faults.maxBytesPerRead));
        }

        @Override
        public synchronized void close() throws IOException {
            if (closed.getCount() > 0) {
                faults.stillOpen.decrementAndGet();
            }
            closed.countDown();
            super.close();
        }
    }

    private static final class Output extends FSDataOutputStreamWrapper {
        private final Faults faults;
        private final CountDownLatch closed = new CountDownLatch(1);

        Output(FSDataOutputStream file, Faults faults) {
            super(file);
            this.faults = faults;
        }

        @Override
        public void write(byte[] bytes) throws IOException {
            write(bytes, 0, bytes.length);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            faults.hangIfAsked(length, closed);
            super.write(bytes, offset, length);
        }

        @Override
        public void close() throws IOException {
            closed.countDown();
            super.close();
        }
    }

    /** Found by Flink through the service loader. */
    public static final class Factory implements FileSystemFactory {
        @Override
        public String getScheme() {
            return SCHEME;
        }

        @Override
        public FileSystem create(URI uri) {
            return new FlakyFileSystem();
        }
    }
}
