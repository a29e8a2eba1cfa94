package org.thalweg.snapshot;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.thalweg.engine.NativeObject;
import org.thalweg.engine.Store;
import org.thalweg.engine.View;

/** A store frozen at one moment. It may outlive the store. Thread-safe. */
final class NativeSnapshot extends NativeObject {
    /** In the order of {@code SHARINGS} in {@code crates/jni/src/snapshot.rs}. */
    enum Sharing {
        INCREMENTAL,
        FULL,
        NONE
    }

    private NativeSnapshot(long handle) {
        super(handle);
    }

    @SuppressWarnings("EnumOrdinal")
    static NativeSnapshot take(Store store, long checkpointId, Sharing sharing) {
        store.synchronizeClock();
        return new NativeSnapshot(take(store.handle(), checkpointId, sharing.ordinal()));
    }

    /** Waits for the flush, and says what the checkpoint consists of. */
    Plan plan() throws IOException {
        return new Plan(new DataInputDeserializer(plan(handle())));
    }

    /** Waits for the flush. */
    View view() {
        return new View(view(handle()));
    }

    VerifiedFile read(String fileId) {
        return new VerifiedFile(read(handle(), fileId));
    }

    /** Tells the engine of a copy in shared scope, which later checkpoints may reuse. */
    void uploaded(String fileId, long copy) {
        uploaded(handle(), fileId, copy);
    }

    /** Links or copies a file into {@code folder}; false if it is not on the local disk. */
    boolean link(String fileId, Path folder) {
        return link(handle(), fileId, folder.toString());
    }

    /** Returns when no reader depends on a copy that this checkpoint leaves out. */
    void finish() {
        finish(handle());
    }

    /** Ends this snapshot's waits, and does nothing once it is closed. */
    void cancel() {
        cancel(handle());
    }

    static final class Plan {
        final byte[] manifest;
        final List<PlannedFile> files = new ArrayList<>();

        private Plan(DataInputDeserializer in) throws IOException {
            manifest = new byte[in.readInt()];
            in.readFully(manifest);
            while (in.available() > 0) {
                files.add(new PlannedFile(in.readUTF(), in.readLong()));
            }
        }
    }

    static final class PlannedFile {
        /** No copy has this token. */
        static final long UPLOAD = 0;

        final String id;

        /** The token of the copy to refer to, or {@link #UPLOAD}. */
        final long reuse;

        private PlannedFile(String id, long reuse) {
            this.id = id;
            this.reuse = reuse;
        }
    }

    static native long[] reusableCopies(long store);

    static native void forbidReuse(long store, long copy);

    static native void confirm(long store, long checkpointId);

    static native void abort(long store, long checkpointId);

    private static native long take(long store, long checkpointId, int sharing);

    private static native byte[] plan(long snapshot);

    private static native long view(long snapshot);

    private static native long read(long snapshot, String fileId);

    private static native void uploaded(long snapshot, String fileId, long copy);

    private static native boolean link(long snapshot, String fileId, String folder);

    private static native void finish(long snapshot);

    private static native void cancel(long snapshot);
}
