package org.thalweg.restore;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.runtime.checkpoint.filemerging.FileMergingSnapshotManager;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalLocalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedBackendSerializationProxy;
import org.apache.flink.runtime.state.StateBackend.KeyedStateBackendParameters;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.RelativeFileStateHandle;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.StateMigrationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.thalweg.engine.Store;
import org.thalweg.remote.RemoteStorage;
import org.thalweg.snapshot.MetaStream;

/**
 * Restores Thalweg's own checkpoints and native savepoints. The engine takes their manifests and
 * narrows them to the store's key groups; no entry is read or written.
 */
final class NativeRestore<K> {
    private static final Logger LOG = LoggerFactory.getLogger(NativeRestore.class);

    private final KeyedStateBackendParameters<K> parameters;
    private final RestoredSchema<K> schema;
    private final RemoteStorage remote;
    private final List<Source> sources = new ArrayList<>();
    private final List<StateMetaInfoSnapshot> states = new ArrayList<>();

    NativeRestore(
            KeyedStateBackendParameters<K> parameters,
            RestoredSchema<K> schema,
            RemoteStorage remote) {
        this.parameters = parameters;
        this.schema = schema;
        this.remote = remote;
    }

    void add(IncrementalKeyedStateHandle handle) throws IOException {
        sources.add(new Source(handle, MetaStream.read(handle.getMetaDataStateHandle())));
    }

    /** Returns the generation that follows those of the handles. */
    long into(Store store, UnclaimedKeyGroups unclaimed, boolean lazy)
            throws IOException, StateMigrationException {
        if (sources.isEmpty()) {
            return 0;
        }
        sources.sort(
                Comparator.<Source>comparingLong(source -> source.meta.generation()).reversed());
        RestoreParts parts = new RestoreParts();
        for (Source source : sources) {
            readSerializers(source.meta);
            for (KeyGroupRange keyGroups : unclaimed.claim(source.handle.getKeyGroupRange())) {
                parts.startPart(source.meta.manifest(), keyGroups);
                addFiles(source.handle, parts);
            }
        }
        LOG.info(
                "[THALWEG] {} restores key groups {} from {} handle(s), {}.",
                parameters.getOperatorIdentifier(),
                parameters.getKeyGroupRange().prettyPrintInterval(),
                sources.size(),
                lazy ? "lazily" : "eagerly");
        parts.restore(store, lazy);
        for (StateMetaInfoSnapshot state : states) {
            schema.state(state);
        }
        return sources.get(0).meta.generation() + 1;
    }

    private void readSerializers(MetaStream meta) throws IOException, StateMigrationException {
        KeyedBackendSerializationProxy<K> serializers =
                new KeyedBackendSerializationProxy<>(
                        parameters.getEnv().getUserCodeClassLoader().asClassLoader());
        serializers.read(new DataInputDeserializer(meta.serializers()));
        schema.checkKeys(serializers.getKeySerializerSnapshot());
        states.addAll(serializers.getStateMetaInfoSnapshots());
    }

    private void addFiles(IncrementalKeyedStateHandle handle, RestoreParts parts)
            throws IOException {
        if (handle instanceof IncrementalLocalKeyedStateHandle) {
            Path folder =
                    ((IncrementalLocalKeyedStateHandle) handle)
                            .getDirectoryStateHandle()
                            .getDirectory();
            for (Path file : FileUtils.listDirectory(folder)) {
                if (RestoreParts.isFileId(file.getFileName().toString())) {
                    parts.addLocal(file.getFileName().toString(), file);
                }
            }
        } else {
            for (HandleAndLocalPath file : privateFiles(handle)) {
                parts.addRemote(file.getLocalPath(), remote.register(file.getHandle()), false);
            }
        }
        boolean rescaled = !handle.getKeyGroupRange().equals(parameters.getKeyGroupRange());
        for (HandleAndLocalPath file : handle.getSharedStateHandles()) {
            parts.addRemote(
                    file.getLocalPath(),
                    remote.register(file.getHandle()),
                    isReusable(file.getHandle(), rescaled));
        }
    }

    /**
     * A relative handle would resolve against the wrong directory in a later checkpoint. A merged
     * file is kept alive by the one subtask that wrote it, which a rescale has done away with.
     */
    private static boolean isReusable(StreamStateHandle file, boolean rescaled) {
        return !(file instanceof RelativeFileStateHandle)
                && !(rescaled && FileMergingSnapshotManager.isFileMergingHandle(file));
    }

    private static List<HandleAndLocalPath> privateFiles(IncrementalKeyedStateHandle handle) {
        return handle instanceof IncrementalRemoteKeyedStateHandle
                ? ((IncrementalRemoteKeyedStateHandle) handle).getPrivateState()
                : new ArrayList<>();
    }

    private static final class Source {
        final IncrementalKeyedStateHandle handle;
        final MetaStream meta;

        Source(IncrementalKeyedStateHandle handle, MetaStream meta) {
            this.handle = handle;
            this.meta = meta;
        }
    }
}
