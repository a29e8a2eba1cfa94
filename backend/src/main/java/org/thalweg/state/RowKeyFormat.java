package org.thalweg.state;

import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.thalweg.engine.BufferOutput;

/**
 * The key of a row: Flink's key and namespace as in a canonical savepoint, without the key group.
 * Where both vary in length, each is followed by its length.
 */
final class RowKeyFormat<K, N> {
    private final TypeSerializer<K> keySerializer;
    private final TypeSerializer<N> namespaceSerializer;
    private final boolean withLengths;
    private final boolean voidNamespace;

    RowKeyFormat(TypeSerializer<K> keySerializer, TypeSerializer<N> namespaceSerializer) {
        this.keySerializer = keySerializer;
        this.namespaceSerializer = namespaceSerializer;
        this.withLengths =
                CompositeKeySerializationUtils.isAmbiguousKeyPossible(
                        keySerializer, namespaceSerializer);
        this.voidNamespace = namespaceSerializer instanceof VoidNamespaceSerializer;
    }

    TypeSerializer<N> namespaceSerializer() {
        return namespaceSerializer;
    }

    /** Completes the row key in {@code output}, which so far holds just the key. */
    void appendNamespace(N namespace, BufferOutput output) throws IOException {
        if (voidNamespace) {
            output.write(0);
        } else if (withLengths) {
            CompositeKeySerializationUtils.writeVariableIntBytes(output.position(), output);
            int start = output.position();
            namespaceSerializer.serialize(namespace, output);
            CompositeKeySerializationUtils.writeVariableIntBytes(output.position() - start, output);
        } else {
            namespaceSerializer.serialize(namespace, output);
        }
    }

    /** What follows the key in each row of this namespace. */
    byte[] suffixOf(N namespace) throws IOException {
        DataOutputSerializer output = new DataOutputSerializer(16);
        CompositeKeySerializationUtils.writeNameSpace(
                namespace, namespaceSerializer, output, withLengths);
        return output.getCopyOfBuffer();
    }

    /** Leaves {@code row} at the namespace. */
    K readKey(DataInputDeserializer row) throws IOException {
        return CompositeKeySerializationUtils.readKey(keySerializer, row, withLengths);
    }

    Tuple2<K, N> readKeyAndNamespace(DataInputDeserializer row) throws IOException {
        K key = readKey(row);
        return Tuple2.of(
                key,
                CompositeKeySerializationUtils.readNamespace(
                        namespaceSerializer, row, withLengths));
    }
}
