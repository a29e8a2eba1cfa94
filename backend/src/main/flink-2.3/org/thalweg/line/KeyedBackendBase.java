package org.thalweg.line;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.InternalKeyContext;
import org.apache.flink.runtime.state.StateBackend.KeyedStateBackendParameters;

/** The part of the keyed backend that depends on the Flink line. */
public abstract class KeyedBackendBase<K> extends AbstractKeyedStateBackend<K> {
    protected KeyedBackendBase(
            KeyedStateBackendParameters<K> parameters,
            TypeSerializer<K> keySerializer,
            Tracking tracking,
            CloseableRegistry cancellation,
            InternalKeyContext<K> keyContext) {
        super(
                parameters.getKvStateRegistry(),
                keySerializer,
                parameters.getEnv().getUserCodeClassLoader().asClassLoader(),
                parameters.getEnv().getExecutionConfig(),
                parameters.getTtlTimeProvider(),
                tracking.latency,
                tracking.size,
                cancellation,
                keyContext);
    }

    @SuppressWarnings("MissingOverride") // Flink 2.1, which this jar serves, has no such method.
    public final String getBackendTypeIdentifier() {
        return "thalweg";
    }
}
