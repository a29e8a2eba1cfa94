package org.thalweg.line;

import org.apache.flink.api.common.typeutils.TypeSerializer;

/** The Flink that this jar is built for. This package holds all that differs between lines. */
public final class FlinkLine {
    private FlinkLine() {}

    /** Flink 1.20 wraps no serializers. */
    public static TypeSerializer<?> unwrap(TypeSerializer<?> serializer) {
        return serializer;
    }
}
