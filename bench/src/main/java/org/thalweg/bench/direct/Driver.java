package org.thalweg.bench.direct;

import java.util.List;
import java.util.Map;
import org.thalweg.bench.harness.Dice;
import org.thalweg.bench.harness.Figure;
import org.thalweg.bench.harness.Outcome;
import org.thalweg.bench.harness.Setup;
import org.thalweg.bench.harness.Span;

/** Runs seeded operations on one subtask, with periodic checkpoints, and sums what they read. */
final class Driver implements AutoCloseable {
    private static final int OPERATIONS_PER_POLL = 256;
    private static final int ROWS_SAMPLED = 10_000;

    interface Operation {
        /** Returns a fingerprint of what it read, or zero. */
        long run(long number, long roll) throws Exception;
    }

    interface Work {
        void run() throws Exception;
    }

    final Subtask subtask;
    final Checkpoints checkpoints;

    private final long seed;
    private long operations;
    private long digest;

    Driver(Setup setup) throws Exception {
        this(setup, new Subtask(setup));
    }

    Driver(Setup setup, Subtask subtask) throws Exception {
        this.subtask = subtask;
        this.checkpoints = new Checkpoints(setup, List.of(subtask));
        this.seed = Dice.roll(setup.seed(), 0);
    }

    void repeat(long count, Operation operation) throws Exception {
        for (long number = 0; number < count; number++) {
            digest += operation.run(number, Dice.roll(seed, operations));
            if (++operations % OPERATIONS_PER_POLL == 0) {
                checkpoints.poll();
            }
        }
    }

    /** Fills the rows with the given number of cells in all, one row after the other. */
    void load(Table table, long cells) throws Exception {
        repeat(
                cells,
                (number, roll) -> {
                    table.write(number / table.cellsPerRow(), number % table.cellsPerRow(), roll);
                    return 0;
                });
    }

    /** Adds some of the rows to the digest, which is how blind writes get checked. */
    void sample(Table table, long rows) throws Exception {
        repeat(Math.min(rows, ROWS_SAMPLED), (number, roll) -> table.read(Dice.below(roll, rows)));
    }

    /** Takes a checkpoint and lets compaction end. */
    void settle() throws Exception {
        checkpoints.take();
        Span.awaitQuiet();
    }

    /** Also uploads what that compaction wrote. */
    private void settleAndUpload() throws Exception {
        settle();
        settle();
    }

    /**
     * Settles on both sides, so the work pays for all the background work it causes and no other.
     */
    Map<Figure, Double> measure(Work work) throws Exception {
        settleAndUpload();
        checkpoints.drainUploadedBytes();
        long operationsBefore = operations;
        Span span = new Span();
        work.run();
        settleAndUpload();
        return span.figures(checkpoints.drainUploadedBytes(), operations - operationsBefore);
    }

    Outcome outcome(Map<Figure, Double> figures) {
        return new Outcome("%016x".formatted(digest), figures);
    }

    @Override
    public void close() throws Exception {
        subtask.close();
    }
}
