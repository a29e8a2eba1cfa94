package org.thalweg.restore;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.thalweg.engine.Session;
import org.thalweg.engine.Store;

/** Writes entries of the canonical format into a store. They may come in any order. */
final class CanonicalImport<K> implements AutoCloseable {
    private final RestoredSchema<K> schema;
    private final Session session;
    private final int prefixBytes;
    private final List<StateImport> states = new ArrayList<>();

    CanonicalImport(Store store, RestoredSchema<K> schema, int numberOfKeyGroups) {
        this.schema = schema;
        this.session = store.openSession();
        this.prefixBytes =
                CompositeKeySerializationUtils.computeRequiredBytesInKeyGroupPrefix(
                        numberOfKeyGroups);
    }

    /** Starts on a source. Its entries name their states by their place in this list. */
    void start(List<StateMetaInfoSnapshot> metaInfos) {
        states.clear();
        for (StateMetaInfoSnapshot metaInfo : metaInfos) {
            states.add(
                    StateImport.of(
                            schema.state(metaInfo),
                            metaInfo,
                            schema.keySerializer(),
                            prefixBytes,
                            session));
        }
    }

    /** Takes over the arrays. */
    void add(int keyGroup, int stateIndex, byte[] key, byte[] value) throws IOException {
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException("the restore was cancelled");
        }
        if (stateIndex >= states.size() || !startsWith(key, keyGroup)) {
            throw new IOException(
                    "an entry in key group "
                            + keyGroup
                            + " does not belong there: the data is damaged, or was written with"
                            + " another maximum parallelism");
        }
        states.get(stateIndex).add(keyGroup, key, value);
    }

    private boolean startsWith(byte[] key, int keyGroup) {
        return key.length >= prefixBytes
                && key[prefixBytes - 1] == (byte) keyGroup
                && (prefixBytes == 1 || key[0] == (byte) (keyGroup >>> Byte.SIZE));
    }

    @Override
    public void close() {
        session.close();
    }
}
