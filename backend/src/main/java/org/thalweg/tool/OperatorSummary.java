package org.thalweg.tool;

import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import javax.annotation.Nullable;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.thalweg.engine.Shape;
import org.thalweg.text.Printable;

/** What one operator holds, over all its subtasks. */
final class OperatorSummary {
    /** A state or timer queue. */
    static final class State {
        final String name;
        final String shape;
        long rows;
        long entries;

        /** Live keys and values, serialised. */
        long bytes;

        /** In files: compressed, but with what is overwritten and not yet compacted away. */
        long storedBytes;

        State(String name, Shape shape) {
            this.name = name;
            this.shape = shape.name().toLowerCase(Locale.ROOT);
        }
    }

    final String id;
    final @Nullable String name;
    final @Nullable String uid;
    final int parallelism;
    final List<State> states = new ArrayList<>();
    final long[] keyGroupBytes;
    final List<KeySize> largestKeys = new ArrayList<>();

    /** Keyed state in another format: a canonical savepoint, another backend's, a changelog. */
    long otherKeyedBytes;

    /** Operator state, raw keyed state and in-flight records. */
    long nonKeyedBytes;

    OperatorSummary(OperatorState operator) {
        id = operator.getOperatorID().toHexString();
        name = OperatorName.of(operator).orElse(null);
        uid = OperatorName.uidOf(operator).orElse(null);
        parallelism = operator.getParallelism();
        keyGroupBytes = new long[operator.getMaxParallelism()];
    }

    State state(String name, Shape shape) {
        for (State state : states) {
            if (state.name.equals(name)) {
                return state;
            }
        }
        states.add(new State(name, shape));
        return states.get(states.size() - 1);
    }

    void print(PrintStream out) {
        out.println(
                Printable.of(
                        "Operator "
                                + (name == null ? "" : name + ", ")
                                + (uid == null ? "" : "uid " + uid + ", ")
                                + "id "
                                + id
                                + ", parallelism "
                                + parallelism));
        if (otherKeyedBytes > 0) {
            out.println(
                    "  "
                            + Table.bytes(otherKeyedBytes)
                            + " of keyed state is not in Thalweg's format (a canonical savepoint, another backend or a changelog).");
        }
        if (nonKeyedBytes > 0) {
            out.println(
                    "  "
                            + Table.bytes(nonKeyedBytes)
                            + " of operator state and other data that Flink keeps itself.");
        }
        if (!states.isEmpty()) {
            printStates(out);
        }
        if (Arrays.stream(keyGroupBytes).sum() > 0) {
            out.println();
            SkewChart.print(keyGroupBytes, out);
        }
        if (!largestKeys.isEmpty()) {
            printKeys(out);
        }
    }

    private void printStates(PrintStream out) {
        Table table = new Table(4, "Size", "Stored", "Rows", "Entries", "Shape", "State");
        for (State state : states) {
            table.add(
                    Table.bytes(state.bytes),
                    Table.bytes(state.storedBytes),
                    Table.count(state.rows),
                    Table.count(state.entries),
                    state.shape,
                    state.name);
        }
        out.println();
        table.print(out);
    }

    private void printKeys(PrintStream out) {
        Table table = new Table(3, "Size", "Entries", "Key group", "State", "Largest keys");
        for (KeySize key : largestKeys) {
            String atLeast = key.exact ? "" : ">=";
            table.add(
                    atLeast + Table.bytes(key.bytes),
                    atLeast + Table.count(key.entries),
                    Integer.toString(key.keyGroup),
                    key.state,
                    key.key);
        }
        out.println();
        table.print(out);
    }
}
