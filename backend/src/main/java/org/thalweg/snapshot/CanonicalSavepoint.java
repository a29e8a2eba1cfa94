package org.thalweg.snapshot;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.runtime.state.FullSnapshotResources;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyValueStateIterator;
import org.apache.flink.runtime.state.StreamCompressionDecorator;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.thalweg.state.RegisteredState;

/**
 * What Flink writes a canonical savepoint from. The engine's files are in key-group order, which is
 * all the order that the format asks for, so the entries stream with no sort and no temporary file.
 */
final class CanonicalSavepoint<K> implements FullSnapshotResources<K> {

    private final List<StateMetaInfoSnapshot> metaInfos = new ArrayList<>();
    private final List<StateExport> exports = new ArrayList<>();
    private final TypeSerializer<K> keySerializer;
    private final KeyGroupRange keyGroups;
    private final StreamCompressionDecorator compression;
    private final NativeSnapshot snapshot;

    /** Runs on the task thread, and keeps only what another thread may use. */
    CanonicalSavepoint(
            NativeSnapshot snapshot,
            Collection<RegisteredState> states,
            TypeSerializer<K> keySerializer,
            KeyGroupRange keyGroups,
            int numberOfKeyGroups,
            StreamCompressionDecorator compression) {
        int prefixBytes =
                CompositeKeySerializationUtils.computeRequiredBytesInKeyGroupPrefix(
                        numberOfKeyGroups);
        for (RegisteredState state : states) {
            metaInfos.add(state.metaInfo().snapshot());
            exports.add(new StateExport(state, prefixBytes));
        }
        this.keySerializer = keySerializer.duplicate();
        this.keyGroups = keyGroups;
        this.compression = compression;
        this.snapshot = snapshot;
    }

    @Override
    public KeyValueStateIterator createKVStateIterator() throws IOException {
        return CanonicalEntries.open(snapshot.view(), exports, keyGroups);
    }

    @Override
    public List<StateMetaInfoSnapshot> getMetaInfoSnapshots() {
        return metaInfos;
    }

    @Override
    public KeyGroupRange getKeyGroupRange() {
        return keyGroups;
    }

    @Override
    public TypeSerializer<K> getKeySerializer() {
        return keySerializer;
    }

    @Override
    public StreamCompressionDecorator getStreamCompressionDecorator() {
        return compression;
    }

    @Override
    public void release() {
        snapshot.close();
    }
}
