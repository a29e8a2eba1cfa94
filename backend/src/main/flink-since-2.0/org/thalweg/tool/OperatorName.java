package org.thalweg.tool;

import java.util.Optional;
import org.apache.flink.runtime.checkpoint.OperatorState;

/** What a checkpoint says about an operator beyond its id. */
final class OperatorName {
    private OperatorName() {}

    static Optional<String> of(OperatorState operator) {
        return operator.getOperatorName();
    }

    static Optional<String> uidOf(OperatorState operator) {
        return operator.getOperatorUid();
    }
}
