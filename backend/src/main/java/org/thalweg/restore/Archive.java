package org.thalweg.restore;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import javax.annotation.Nullable;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.thalweg.engine.NativeLibrary;
import org.thalweg.engine.NativeObject;
import org.thalweg.engine.Shape;
import org.thalweg.engine.View;
import org.thalweg.remote.RemoteStorage;
import org.thalweg.snapshot.MetaStream;
import org.thalweg.snapshot.VerifiedFile;

/**
 * One subtask's part of a checkpoint or native savepoint, read where it lies. It needs no store and
 * none of the job's classes, and writes nothing.
 */
@Internal
public final class Archive extends NativeObject {
    private final MetaStream meta;
    private final RemoteStorage remote;
    private final Map<String, StreamStateHandle> handles;

    private Archive(
            long handle,
            MetaStream meta,
            RemoteStorage remote,
            Map<String, StreamStateHandle> handles) {
        super(handle);
        this.meta = meta;
        this.remote = remote;
        this.handles = handles;
    }

    /** Reads and verifies the meta stream, and no other file yet. */
    public static Archive open(IncrementalRemoteKeyedStateHandle handle) throws IOException {
        NativeLibrary.load();
        MetaStream meta = MetaStream.read(handle.getMetaDataStateHandle());
        List<HandleAndLocalPath> files = new ArrayList<>(handle.getSharedState());
        files.addAll(handle.getPrivateState());

        RemoteStorage remote = RemoteStorage.withoutFolder();
        Map<String, StreamStateHandle> handles = new HashMap<>();
        RestoreParts part = new RestoreParts();
        part.startPart(meta.manifest(), handle.getKeyGroupRange());
        for (HandleAndLocalPath file : files) {
            handles.put(file.getLocalPath(), file.getHandle());
            part.addRemote(file.getLocalPath(), remote.register(file.getHandle()), false);
        }
        return new Archive(part.openArchive(remote), meta, remote, handles);
    }

    public MetaStream meta() {
        return meta;
    }

    @SuppressWarnings("EnumOrdinal") // The native library lists the shapes in the same order.
    public List<State> states() throws IOException {
        List<State> states = new ArrayList<>();
        DataInputDeserializer in = new DataInputDeserializer(states(handle()));
        while (in.available() > 0) {
            byte[] name = new byte[in.readInt()];
            in.readFully(name);
            states.add(
                    new State(
                            new String(name, UTF_8),
                            in.readUnsignedShort(),
                            Shape.values()[in.readByte()],
                            in.readLong()));
        }
        return states;
    }

    /** The files that the manifest lists. */
    public List<File> files() throws IOException {
        List<File> files = new ArrayList<>();
        DataInputDeserializer in = new DataInputDeserializer(files(handle()));
        while (in.available() > 0) {
            String id = in.readUTF();
            files.add(new File(id, in.readLong(), handles.get(id)));
        }
        return files;
    }

    /** All states. It can be read until the archive is closed. */
    public View view() {
        return new View(view(handle()));
    }

    /**
     * Reads every byte of a file, and tells {@code progress} the length of each piece.
     *
     * @throws org.thalweg.engine.EngineException if the file is damaged or missing
     */
    public void verify(File file, LongConsumer progress) throws IOException {
        try (VerifiedFile content = new VerifiedFile(read(handle(), file.id))) {
            content.transferTo((bytes, offset, length) -> progress.accept(length));
        }
    }

    @Override
    public void close() {
        super.close();
        remote.close();
    }

    /** A state or timer queue. */
    public static final class State {
        public final String name;

        /** What {@link Archive#view()} knows it by. */
        public final int id;

        public final Shape shape;
        public final long storedBytes;

        private State(String name, int id, Shape shape, long storedBytes) {
            this.name = name;
            this.id = id;
            this.shape = shape;
            this.storedBytes = storedBytes;
        }
    }

    /** A file of the engine's. */
    public static final class File {
        public final String id;
        public final long bytes;

        /** Null if the checkpoint's metadata leaves the file out. */
        @Nullable public final StreamStateHandle handle;

        private File(String id, long bytes, @Nullable StreamStateHandle handle) {
            this.id = id;
            this.bytes = bytes;
            this.handle = handle;
        }
    }

    private static native byte[] states(long archive);

    private static native byte[] files(long archive);

    private static native long view(long archive);

    private static native long read(long archive, String fileId);
}
