package org.thalweg.line;

import org.apache.flink.runtime.state.metrics.LatencyTrackingStateConfig;

/** The settings of Flink's own metrics on state access, for one backend. */
public final class Tracking {
    final LatencyTrackingStateConfig latency;

    Tracking(LatencyTrackingStateConfig latency) {
        this.latency = latency;
    }
}
