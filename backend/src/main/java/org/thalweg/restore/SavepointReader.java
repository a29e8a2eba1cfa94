package org.thalweg.restore;

import java.io.DataInputStream;
import java.io.IOException;
import java.util.Collections;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.SavepointKeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend.KeyedStateBackendParameters;
import org.apache.flink.runtime.state.StateSerializerProvider;
import org.apache.flink.runtime.state.restore.FullSnapshotRestoreOperation;
import org.apache.flink.runtime.state.restore.KeyGroup;
import org.apache.flink.runtime.state.restore.KeyGroupEntry;
import org.apache.flink.runtime.state.restore.SavepointRestoreResult;
import org.apache.flink.runtime.state.restore.ThrowingIterator;
import org.apache.flink.util.StateMigrationException;
import org.thalweg.remote.StreamHandles;

/** Reads a canonical savepoint, whichever backend wrote it, into the import. */
final class SavepointReader<K> {
    private final KeyedStateBackendParameters<K> parameters;
    private final RestoredSchema<K> schema;
    private final CanonicalImport<K> entries;

    SavepointReader(
            KeyedStateBackendParameters<K> parameters,
            RestoredSchema<K> schema,
            CanonicalImport<K> entries) {
        this.parameters = parameters;
        this.schema = schema;
        this.entries = entries;
    }

    /**
     * The plain handle class serves the heap backend's checkpoints, and also the canonical layout
     * from before savepoints had a class. Only the heap backend starts a key group with its number.
     */
    static boolean isCanonical(KeyGroupsStateHandle handle) throws IOException {
        if (handle instanceof SavepointKeyedStateHandle) {
            return true;
        }
        int last = handle.getKeyGroupRange().getEndKeyGroup();
        long offset = handle.getOffsetForKeyGroup(last);
        if (offset == 0) {
            return true;
        }
        try (FSDataInputStream in = handle.openInputStream()) {
            in.seek(offset);
            return new DataInputStream(in).readInt() != last;
        } catch (IOException e) {
            throw failure(handle, e);
        }
    }

    void read(KeyGroupsStateHandle handle, KeyGroupRange keyGroups)
            throws IOException, StateMigrationException {
        StateSerializerProvider<K> keys =
                StateSerializerProvider.fromNewRegisteredSerializer(schema.keySerializer());
        try (BufferedHandle buffered =
                new BufferedHandle(handle, keyGroups, parameters.getCancelStreamRegistry())) {
            SavepointRestoreResult savepoint =
                    new FullSnapshotRestoreOperation<>(
                                    keyGroups,
                                    parameters.getEnv().getUserCodeClassLoader().asClassLoader(),
                                    Collections.singleton(buffered),
                                    keys)
                            .restore()
                            .next();
            schema.checkKeys(keys.currentSchemaSerializer().snapshotConfiguration());
            entries.start(savepoint.getStateMetaInfoSnapshots());
            try (ThrowingIterator<KeyGroup> groups = savepoint.getRestoredKeyGroups()) {
                while (groups.hasNext()) {
                    read(groups.next());
                }
            }
        } catch (IOException | RuntimeException e) {
            throw failure(handle, e);
        }
    }

    private void read(KeyGroup group) throws IOException, StateMigrationException {
        try (ThrowingIterator<KeyGroupEntry> each = group.getKeyGroupEntries()) {
            while (each.hasNext()) {
                KeyGroupEntry entry = each.next();
                entries.add(
                        group.getKeyGroupId(),
                        entry.getKvStateId(),
                        entry.getKey(),
                        entry.getValue());
            }
        }
    }

    private static IOException failure(KeyGroupsStateHandle handle, Exception cause) {
        return new IOException(
                "Could not restore from "
                        + StreamHandles.describe(handle.getDelegateStateHandle())
                        + ": "
                        + cause,
                cause);
    }
}
