package org.thalweg.line;

import org.apache.flink.runtime.state.metrics.LatencyTrackingStateConfig;
import org.apache.flink.runtime.state.metrics.SizeTrackingStateConfig;

/** The settings of Flink's own metrics on state access, for one backend. */
public final class Tracking {
    final LatencyTrackingStateConfig latency;
    final SizeTrackingStateConfig size;

    Tracking(LatencyTrackingStateConfig latency, SizeTrackingStateConfig size) {
        this.latency = latency;
        this.size = size;
    }
}
