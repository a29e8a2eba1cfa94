package org.thalweg.testing;

import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.jobgraph.OperatorID;

/** The constructor differs between Flink's lines. */
final class OperatorStates {
    private OperatorStates() {}

    static OperatorState create(OperatorID id, int parallelism, int maxParallelism) {
        return new OperatorState(null, null, id, parallelism, maxParallelism);
    }
}
