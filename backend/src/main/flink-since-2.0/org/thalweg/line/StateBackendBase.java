package org.thalweg.line;

import java.io.IOException;
import org.apache.flink.runtime.state.AsyncKeyedStateBackend;

/** The part of the state backend that depends on the Flink line. */
public abstract class StateBackendBase extends TrackingBackend {
    private static final long serialVersionUID = 1L;

    /** Were this false, Flink would use its own adaptor, which ignores the TTL of State V2. */
    @Override
    public final boolean supportsAsyncKeyedStateBackend() {
        return true;
    }

    @Override
    public final <K> AsyncKeyedStateBackend<K> createAsyncKeyedStateBackend(
            KeyedStateBackendParameters<K> parameters) throws IOException {
        return new StateV2Adaptor<>(createKeyedStateBackend(parameters));
    }
}
