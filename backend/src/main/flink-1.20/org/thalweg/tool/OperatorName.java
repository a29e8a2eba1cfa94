package org.thalweg.tool;

import java.util.Optional;
import org.apache.flink.runtime.checkpoint.OperatorState;

/** A checkpoint of Flink 1.20 knows an operator by its id alone. */
final class OperatorName {
    private OperatorName() {}

    static Optional<String> of(OperatorState operator) {
        return Optional.empty();
    }

    static Optional<String> uidOf(OperatorState operator) {
        return Optional.empty();
    }
}
