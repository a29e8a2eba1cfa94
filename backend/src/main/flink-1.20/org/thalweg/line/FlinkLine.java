package org.thalweg.line;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;

/** The Flink that this jar is built for. This package holds all that differs between lines. */
public final class FlinkLine {
    public static final List<String> VERSIONS = Collections.unmodifiableList(Arrays.asList("1.20"));

    private FlinkLine() {}

    /** Flink 1.20 wraps no serializers. */
    public static TypeSerializer<?> unwrap(TypeSerializer<?> serializer) {
        return serializer;
    }
}
