package org.thalweg.tool;

import java.io.PrintStream;
import java.util.List;
import org.thalweg.text.Printable;

/** What {@code inspect} found. */
final class Inspection implements Report {
    private final String path;
    private final long checkpointId;
    private final List<OperatorSummary> operators;

    Inspection(String path, long checkpointId, List<OperatorSummary> operators) {
        this.path = path;
        this.checkpointId = checkpointId;
        this.operators = operators;
    }

    /** A fault ends an inspection before it has a result. */
    @Override
    public boolean sound() {
        return true;
    }

    @Override
    public void print(PrintStream out) {
        out.println(
                Printable.of(
                        "Checkpoint "
                                + checkpointId
                                + " at "
                                + path
                                + " has "
                                + Table.count(operators.size(), "operator")
                                + " with state."));
        for (OperatorSummary operator : operators) {
            out.println();
            operator.print(out);
        }
    }
}
