package org.thalweg.state;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;

/** Recognizes the states that Flink's own operators keep. */
final class FlinkStates {
    private static final String PYTHON_PREFIX = "python-state-";

    private static final List<String> WINDOWS =
            Arrays.asList(
                    "window-contents",
                    "merging-window-set",
                    "window-state",
                    "two-input-window-left-state",
                    "two-input-window-right-state",
                    "two-output-window-state");

    /** Jobs like these names too, so they count only in the namespace of a window. */
    private static final List<String> TRIGGERS =
            Arrays.asList("count", "fire-time", "timeout", "last-element");

    private static final List<String> JOINS =
            Arrays.asList("LEFT_BUFFER", "RIGHT_BUFFER", "join-left-state", "join-right-state");

    private static final List<String> CEP =
            Arrays.asList(
                    "nfaStateName",
                    "eventQueuesStateName",
                    "sharedBuffer-entries-with-lockable-edges",
                    "sharedBuffer-entries",
                    "sharedBuffer-events",
                    "sharedBuffer-events-count");

    private static final List<String> SQL_JOIN_SIDES =
            Arrays.asList("left-records", "right-records");

    private FlinkStates() {}

    static boolean isJoinSide(String name) {
        return SQL_JOIN_SIDES.contains(name);
    }

    /** The part of Flink that keeps this state and breaks if an entry vanishes, if any. */
    static Optional<String> keeperOf(
            String stateName,
            TypeSerializer<?> keySerializer,
            TypeSerializer<?> namespaceSerializer) {
        String name =
                stateName.startsWith(PYTHON_PREFIX)
                        ? stateName.substring(PYTHON_PREFIX.length())
                        : stateName;
        boolean inWindow = !(namespaceSerializer instanceof VoidNamespaceSerializer);
        // SQL generates many of its names, but all its keys are the table runtime's rows.
        if (keySerializer.getClass().getName().startsWith("org.apache.flink.table.runtime.")) {
            return Optional.of("SQL");
        } else if (WINDOWS.contains(name)) {
            return Optional.of("a window");
        } else if (inWindow && TRIGGERS.contains(name)) {
            return Optional.of("a trigger");
        } else if (JOINS.contains(name)) {
            return Optional.of("a join");
        } else if (CEP.contains(name)) {
            return Optional.of("CEP");
        }
        return Optional.empty();
    }
}
