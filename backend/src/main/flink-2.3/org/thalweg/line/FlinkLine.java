package org.thalweg.line;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.ttl.TtlAwareSerializer;

/** The Flink that this jar is built for. This package holds all that differs between lines. */
public final class FlinkLine {
    public static final List<String> VERSIONS =
            Collections.unmodifiableList(Arrays.asList("2.1", "2.2", "2.3"));

    private FlinkLine() {}

    /**
     * Removes the wrapper that Flink 2 leaves around serializers whose compatibility it checked.
     */
    public static TypeSerializer<?> unwrap(TypeSerializer<?> serializer) {
        return serializer instanceof TtlAwareSerializer
                ? ((TtlAwareSerializer<?, ?>) serializer).getOriginalTypeSerializer()
                : serializer;
    }
}
