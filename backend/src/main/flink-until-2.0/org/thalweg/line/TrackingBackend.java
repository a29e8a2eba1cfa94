package org.thalweg.line;

import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.state.AbstractManagedMemoryStateBackend;

/** Keeps the settings of Flink's own metrics on state access: their latency. */
public abstract class TrackingBackend extends AbstractManagedMemoryStateBackend {
    private static final long serialVersionUID = 1L;

    protected final void configureTracking(ReadableConfig config) {
        latencyTrackingConfigBuilder.configure(config);
    }

    /** Synchronized because Flink's builders are mutable, and tasks may share a backend. */
    protected final synchronized Tracking tracking(MetricGroup metrics) {
        return new Tracking(latencyTrackingConfigBuilder.setMetricGroup(metrics).build());
    }
}
