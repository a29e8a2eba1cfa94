package org.thalweg.line;

import java.io.IOException;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.state.AbstractManagedMemoryStateBackend;
import org.apache.flink.runtime.state.AsyncKeyedStateBackend;

/** The part of the state backend that depends on the Flink line. */
public abstract class StateBackendBase extends AbstractManagedMemoryStateBackend {
    private static final long serialVersionUID = 1L;

    protected final void configureTracking(ReadableConfig config) {
        latencyTrackingConfigBuilder.configure(config);
        sizeTrackingConfigBuilder.configure(config);
    }

    /** Synchronized because Flink's builders are mutable, and tasks may share a backend. */
    protected final synchronized Tracking tracking(MetricGroup metrics) {
        return new Tracking(
                latencyTrackingConfigBuilder.setMetricGroup(metrics).build(),
                sizeTrackingConfigBuilder.setMetricGroup(metrics).build());
    }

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
