package org.thalweg.bench.ops;

/** A subject with a row of state per key. Each call first sets the current key, as a task does. */
abstract class RowSubject implements Subject {
    final Inputs inputs;
    private final int rows;

    RowSubject(Inputs inputs, int cellsPerRow) {
        this.inputs = inputs;
        this.rows = inputs.shape.rows(cellsPerRow);
    }

    abstract void fillRow() throws Exception;

    abstract Call onCurrentRow(String method);

    @Override
    public final void reset() throws Exception {
        inputs.forEachRow(rows, this::fillRow);
    }

    @Override
    public final Call call(String method) {
        Call call = onCurrentRow(method);
        return () -> {
            inputs.pickRow(rows);
            return call.run();
        };
    }

    /** Depends on the order only if told to: a map on the heap has none. */
    static long sum(Iterable<?> values, boolean ordered) {
        long sum = 0;
        for (Object value : values) {
            sum = (ordered ? 31 * sum : sum) + Inputs.fingerprint(value);
        }
        return sum;
    }
}
