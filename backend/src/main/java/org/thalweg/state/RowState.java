package org.thalweg.state;

import java.io.IOException;
import javax.annotation.Nullable;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.queryablestate.client.state.serialization.KvStateSerializer;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.internal.InternalKvState;
import org.apache.flink.util.FlinkRuntimeException;
import org.thalweg.engine.BufferInput;
import org.thalweg.engine.Session;

/**
 * A state that keeps one row per key and namespace. Everything is serialized during the call, and
 * every read returns new objects. For the task thread, except {@link #getSerializedValue}.
 */
@SuppressWarnings("NullAway.Init") // The factory calls declare() before it hands the state out.
abstract class RowState<K, N, V> implements InternalKvState<K, N, V> {
    private static final int MAX_QUERY_BYTES = 512 << 20;

    final StateContext<K> context;
    final Session session;
    final int id;
    private final CurrentKey<K> key;

    private RowKeyFormat<K, N> rowKeys;
    private N namespace;
    TypeSerializer<V> serializer;

    RowState(StateContext<K> context, int id) {
        this.context = context;
        this.session = context.session;
        this.key = context.key;
        this.id = id;
    }

    /** Called again when the changelog, after its replay, brings the job's own declaration. */
    void declare(Declaration<N, V> declaration) {
        rowKeys = new RowKeyFormat<>(key.serializer(), declaration.namespaceSerializer);
        serializer = declaration.serializer;
    }

    /** Begins an operation on the row of the current key and namespace. */
    final void selectRow() {
        key.beginOperation();
        try {
            rowKeys.appendNamespace(namespace, session.input());
        } catch (IOException e) {
            throw new FlinkRuntimeException("Could not serialize the namespace.", e);
        }
        session.selectRow(id, key.getCurrentKeyGroupIndex(), 0);
    }

    @Override
    public final void clear() {
        selectRow();
        session.clear();
    }

    @Override
    public final void setCurrentNamespace(N newNamespace) {
        namespace = newNamespace;
    }

    @Override
    public final TypeSerializer<K> getKeySerializer() {
        return key.serializer();
    }

    @Override
    public final TypeSerializer<N> getNamespaceSerializer() {
        return rowKeys.namespaceSerializer();
    }

    @Override
    public final TypeSerializer<V> getValueSerializer() {
        return serializer;
    }

    @Nullable
    @Override
    public final byte[] getSerializedValue(
            byte[] serializedKeyAndNamespace,
            TypeSerializer<K> safeKeySerializer,
            TypeSerializer<N> safeNamespaceSerializer,
            TypeSerializer<V> safeValueSerializer)
            throws IOException {
        Tuple2<K, N> row =
                KvStateSerializer.deserializeKeyAndNamespace(
                        serializedKeyAndNamespace, safeKeySerializer, safeNamespaceSerializer);
        int keyGroup = KeyGroupRangeAssignment.assignToKeyGroup(row.f0, key.getNumberOfKeyGroups());
        if (!key.getKeyGroupRange().contains(keyGroup)) {
            return null;
        }
        try (Session own = context.store.openSession()) {
            int start = own.begin();
            safeKeySerializer.serialize(row.f0, own.input());
            new RowKeyFormat<>(safeKeySerializer, safeNamespaceSerializer)
                    .appendNamespace(row.f1, own.input());
            own.selectRow(id, keyGroup, start);
            return readSerialized(own);
        }
    }

    /** The row that {@code own} has selected, as queryable state sends it; null if it is empty. */
    @Nullable
    abstract byte[] readSerialized(Session own) throws IOException;

    /** Reads all cells of the row that {@code own} has selected, for a query. */
    static BufferInput scanWhole(Session own, boolean withKeys) throws IOException {
        if (own.scan(false, withKeys, Integer.MAX_VALUE, MAX_QUERY_BYTES)) {
            throw new IOException("A list or map of more than 512 MiB cannot be queried.");
        }
        return own.output();
    }

    @Override
    public final StateIncrementalVisitor<K, N, V> getStateIncrementalVisitor(int maxRecords) {
        // Flink takes this as "no incremental cleanup"; the engine removes expired cells itself.
        throw new UnsupportedOperationException("Thalweg has no incremental state visitor.");
    }
}
