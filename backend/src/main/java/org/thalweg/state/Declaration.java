package org.thalweg.state;

import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;

/** How the job sees a state. The serializers may be reconfigured forms of the descriptor's. */
final class Declaration<N, V> {
    final StateDescriptor<?, V> descriptor;
    final TypeSerializer<N> namespaceSerializer;
    final TypeSerializer<V> serializer;

    Declaration(
            StateDescriptor<?, V> descriptor,
            TypeSerializer<N> namespaceSerializer,
            TypeSerializer<V> serializer) {
        this.descriptor = descriptor;
        this.namespaceSerializer = namespaceSerializer;
        this.serializer = serializer;
    }
}
