package org.thalweg.remote;

import java.io.IOException;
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
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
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
        copies.put(token, new Copy(handle, null));
        return token;
    }

    /** The file behind a token, or null once the engine has released it. */
    @Nullable
    public StreamStateHandle handle(long token) {
        Copy copy = copies.get(token);
        return copy == null ? null : copy.handle;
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
        try (TemporaryClassLoaderContext ignored = flinkClassLoader()) {
            OpenStream stream = StreamPool.OF_PROCESS.take(copy, offset);
            if (stream == null) {
                stream = new OpenStream(copy.handle);
            }
            busyStreams.registerCloseable(stream);
            boolean sound = false;
            try {
                stream.read(offset, into);
                sound = true;
            } finally {
                boolean open = busyStreams.unregisterCloseable(stream);
                if (open && sound) {
                    StreamPool.OF_PROCESS.offer(copy, stream);
                } else {
                    stream.close();
                }
                // After a dropped connection the other streams are suspect too, and the engine's
                // few retries must not be spent on them.
                if (!sound || copies.get(token) != copy) {
                    StreamPool.OF_PROCESS.close(copy);
                }
            }
        }
    }

    long create(String name) throws IOException {
        if (folder == null || busyStreams.isClosed()) {
            throw new IOException("the store has no remote folder to write " + name + " to");
        }
        long token = lastToken.incrementAndGet();
        // The token keeps a second try at a file apart from a first that is yet to be deleted.
        Path file = folder.file(name + "-" + token);
        try (TemporaryClassLoaderContext ignored = flinkClassLoader()) {
            FSDataOutputStream output = folder.create(file);
            busyStreams.registerCloseable(output);
            unfinished.put(token, output);
            copies.put(token, new Copy(new FileStateHandle(file, -1), file));
            return token;
        }
    }

    void append(long token, byte[] bytes) throws IOException {
        try (TemporaryClassLoaderContext ignored = flinkClassLoader()) {
            output(token).write(bytes);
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
            StreamPool.OF_PROCESS.close(copy);
            FSDataOutputStream output = unfinished.remove(token);
            if (output != null && busyStreams.unregisterCloseable(output)) {
                IOUtils.closeQuietly(output);
            }
            // Once cancelled, the folder is about to go as a whole, which is far quicker.
            if (copy.ownFile != null && folder != null && !busyStreams.isClosed()) {
                folder.delete(copy.ownFile);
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

    private static final class Copy {
        final StreamStateHandle handle;

        /** Set for a file in the store's own folder. */
        @Nullable final Path ownFile;

        Copy(StreamStateHandle handle, @Nullable Path ownFile) {
            this.handle = handle;
            this.ownFile = ownFile;
        }
    }
}
