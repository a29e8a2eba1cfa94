package org.thalweg.line;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.ttl.TtlAwareSerializer;

/** The Flink that this jar is built for. This package holds all that differs between lines. */
public final class FlinkLine {
    private FlinkLine() {}

    /**
     * Removes the wrapper that Flink 2 leaves around serializers whose compatibility it checked.
     */
    @SuppressWarnings("rawtypes") // Flink 2.1 added a type parameter.
    public static TypeSerializer<?> unwrap(TypeSerializer<?> serializer) {
        return serializer instanceof TtlAwareSerializer
                ? ((TtlAwareSerializer) serializer).getOriginalTypeSerializer()
                : serializer;
    }
}
