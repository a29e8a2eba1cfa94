package org.thalweg.remote;

import static org.apache.flink.util.Preconditions.checkNotNull;

import java.io.IOException;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import javax.annotation.Nullable;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.state.StateBackend.KeyedStateBackendParameters;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.thalweg.ThalwegOptions;

/**
 * One store's way to everything off its local disk: checkpoint storage, and its own remote folder.
 *
 * <p>The engine knows each copy of a file by a token, and calls the package-private methods through
 * JNI (see {@code crates/jni/src/remote.rs}), from many threads at once. Only files in the store's
 * own folder are ever deleted here.
 */
@Internal
public final class RemoteStorage implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RemoteStorage.class);

    private final Map<Long, Copy> copies = new ConcurrentHashMap<>();
    private final Map<Long, FSDataOutputStream> unfinished = new ConcurrentHashMap<>();
    private final AtomicLong lastToken = new AtomicLong();
    private final CloseableRegistry busyStreams = new CloseableRegistry();
    @Nullable private final RemoteFolder folder;

    RemoteStorage(@Nullable RemoteFolder folder) {
        this.folder = folder;
    }

    /** Opens a store's storage, with its own folder under {@code root} if there is one. */
    public static RemoteStorage open(KeyedStateBackendParameters<?> parameters, @Nullable Path root)
            throws IOException {
        if (root == null) {
            LOG.info(
                    "[THALWEG] {} keeps its state on the local disk only, as it has no remote"
                            + " folder. Set execution.checkpointing.dir or {} to let state outgrow the"
                            + " disk.",
                    parameters.getOperatorIdentifier(),
                    ThalwegOptions.REMOTE_DIR.key());
            return withoutFolder();
        }
        RemoteFolder folder = new RemoteFolder(root, Attempt.startingNow(parameters));
        folder.removeLeftovers();
        return new RemoteStorage(folder);
    }

    public static RemoteStorage withoutFolder() {
        return new RemoteStorage(null);
    }

    /** Issues a new token for a file in checkpoint storage. */
    public long register(StreamStateHandle handle) {
        long token = lastToken.incrementAndGet();
        copies.put(token, Copy.borrowed(handle));
        return token;
    }

    /** The file behind a token, or null once the engine has released it. */
    @Nullable
    public StreamStateHandle handle(long token) {
        Copy copy = copies.get(token);
        return copy == null ? null : copy.firstPart();
    }

    /**
     * Ends the transfers under way and refuses new ones. Any thread may call this. Closing a
     * half-written object uploads it, so {@link #close} has to wait here before it deletes.
     */
    public synchronized void cancel() {
        try (TemporaryClassLoaderContext ignored = flinkClassLoader()) {
            IOUtils.closeQuietly(busyStreams);
        }
    }

    /** Removes the store's own folder. Call it once the store is freed. */
    @Override
    public void close() {
        cancel();
        copies.keySet().forEach(this::release);
        if (folder != null) {
            folder.remove();
        }
    }

    boolean hasFolder() {
        return folder != null;
    }

    String describe(long token) {
        StreamStateHandle handle = handle(token);
        return handle == null ? "a released copy" : StreamHandles.describe(handle);
    }

    void read(long token, long offset, ByteBuffer into) throws IOException {
        Copy copy = copy(token);
        int end = into.limit();
        try (TemporaryClassLoaderContext ignored = flinkClassLoader()) {
            for (long at = offset; into.position() < end; ) {
                long within = at % copy.partBytes();
                int length = (int) Math.min(end - into.position(), copy.partBytes() - within);
                // ByteBuffer has its own limit(int) only from Java 9 on.
                ((Buffer) into).limit(into.position() + length);
                readPart(token, copy, copy.partAt(at), within, into);
                at += length;
            }
        }
    }

    private void readPart(
            long token, Copy copy, StreamStateHandle part, long offset, ByteBuffer into)
            throws IOException {
        OpenStream stream = StreamPool.OF_PROCESS.take(part, offset);
        if (stream == null) {
            stream = new OpenStream(part);
        }
        busyStreams.registerCloseable(stream);
        boolean sound = false;
        try {
            stream.read(offset, into);
            sound = true;
        } finally {
            boolean open = busyStreams.unregisterCloseable(stream);
            if (open && sound) {
                StreamPool.OF_PROCESS.offer(part, stream);
            } else {
                stream.close();
            }
            // After a dropped connection the other streams are suspect too, and the engine's
            // few retries must not be spent on them.
            if (!sound || copies.get(token) != copy) {
                copy.closeIdleStreams();
            }
        }
    }

    long create(String name) throws IOException {
        if (folder == null || busyStreams.isClosed()) {
            throw new IOException("the store has no remote folder to write " + name + " to");
        }
        long token = lastToken.incrementAndGet();
        // The token keeps a second try at a file apart from a first that is yet to be deleted.
        Copy copy = Copy.own(folder.file(name + "-" + token));
        try (TemporaryClassLoaderContext ignored = flinkClassLoader()) {
            startPart(token, copy);
        }
        copies.put(token, copy);
        return token;
    }

    private void startPart(long token, Copy copy) throws IOException {
        FSDataOutputStream output = checkNotNull(folder).create(copy.addPart());
        busyStreams.registerCloseable(output);
        unfinished.put(token, output);
    }

    void append(long token, byte[] bytes) throws IOException {
        Copy copy = copy(token);
        try (TemporaryClassLoaderContext ignored = flinkClassLoader()) {
            for (int done = 0; done < bytes.length; ) {
                if (copy.roomInPart == 0) {
                    finish(token);
                    startPart(token, copy);
                }
                int length = Math.min(bytes.length - done, copy.roomInPart);
                output(token).write(bytes, done, length);
                copy.roomInPart -= length;
                done += length;
            }
        }
    }

    void finish(long token) throws IOException {
        FSDataOutputStream output = output(token);
        unfinished.remove(token);
        try (TemporaryClassLoaderContext ignored = flinkClassLoader()) {
            if (!busyStreams.unregisterCloseable(output)) {
                throw new IOException("the store was closed");
            }
            output.close();
        }
    }

    void release(long token) {
        Copy copy = copies.remove(token);
        if (copy == null) {
            return;
        }
        try (TemporaryClassLoaderContext ignored = flinkClassLoader()) {
            copy.closeIdleStreams();
            FSDataOutputStream output = unfinished.remove(token);
            if (output != null && busyStreams.unregisterCloseable(output)) {
                IOUtils.closeQuietly(output);
            }
            // Once cancelled, the folder is about to go as a whole, which is far quicker.
            if (folder != null && !busyStreams.isClosed()) {
                copy.ownParts().forEach(folder::delete);
            }
        }
    }

    private Copy copy(long token) throws IOException {
        Copy copy = copies.get(token);
        if (copy == null || busyStreams.isClosed()) {
            throw new IOException("the store was closed, or has released this copy");
        }
        return copy;
    }

    private FSDataOutputStream output(long token) throws IOException {
        FSDataOutputStream output = unfinished.get(token);
        if (output == null || busyStreams.isClosed()) {
            throw new IOException("the store was closed, or has finished this file");
        }
        return output;
    }

    /**
     * Engine threads have no context class loader, which file systems expect. A job's loader will
     * not do: the threads that a file system starts would inherit it and keep the job's classes.
     */
    public static TemporaryClassLoaderContext flinkClassLoader() {
        return TemporaryClassLoaderContext.of(FileSystem.class.getClassLoader());
    }
}
