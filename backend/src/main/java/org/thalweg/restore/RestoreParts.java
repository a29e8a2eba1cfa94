package org.thalweg.restore;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.thalweg.engine.Store;
import org.thalweg.remote.RemoteStorage;

/**
 * Manifests, each followed by the places where its files can be had, on their way to the engine.
 * {@code crates/jni/src/restore.rs} reads them.
 */
final class RestoreParts {
    private static final Pattern FILE_ID = Pattern.compile("[0-9a-f]{32}");

    private static final int PART = 0;
    private static final int LOCAL_FILE = 1;
    private static final int REMOTE_FILE = 2;

    private final DataOutputSerializer out = new DataOutputSerializer(4096);

    static boolean isFileId(String name) {
        return FILE_ID.matcher(name).matches();
    }

    void startPart(byte[] manifest, KeyGroupRange keyGroups) throws IOException {
        out.writeByte(PART);
        write(manifest);
        out.writeShort(keyGroups.getStartKeyGroup());
        out.writeShort(keyGroups.getEndKeyGroup());
    }

    void addLocal(String fileId, Path file) throws IOException {
        out.writeByte(LOCAL_FILE);
        write(fileId.getBytes(UTF_8));
        write(file.toString().getBytes(UTF_8));
    }

    void addRemote(String fileId, long copy, boolean reusable) throws IOException {
        out.writeByte(REMOTE_FILE);
        write(fileId.getBytes(UTF_8));
        out.writeLong(copy);
        out.writeBoolean(reusable);
    }

    void restore(Store store, boolean lazy) {
        restore(store.handle(), out.getCopyOfBuffer(), lazy);
    }

    /** Opens the one part with no store, and returns the engine's {@code Archive}. */
    long openArchive(RemoteStorage remote) {
        return openArchive(out.getCopyOfBuffer(), remote);
    }

    private void write(byte[] bytes) throws IOException {
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    private static native void restore(long store, byte[] parts, boolean lazy);

    private static native long openArchive(byte[] part, RemoteStorage remote);
}
