package org.thalweg.bench.direct;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.util.IOUtils;
import org.thalweg.bench.harness.Dice;
import org.thalweg.bench.harness.Figure;
import org.thalweg.bench.harness.Outcome;
import org.thalweg.bench.harness.Setup;
import org.thalweg.bench.harness.Span;
import org.thalweg.bench.harness.Trial;
import org.thalweg.bench.harness.Workload;

/**
 * Restores a checkpoint at another parallelism. It times the slowest subtask to its first
 * read-modify-write, and the span goes on through random reads that show how fast it then is.
 *
 * @param primer a tiny checkpoint, restored first, that loads classes and the native library
 */
public record Rescale(Checkpoint primer, Checkpoint checkpoint, int parallelism) implements Trial {
    private static final int VALUE_BYTES = 1000;
    private static final long ROWS = 4_000_000;
    private static final int PRIMER_ROWS = 1000;
    private static final int ROWS_PER_READ = 40;

    public static final Workload OUT = workload(2, 3);
    public static final Workload IN = workload(3, 1);

    record Checkpoint(List<KeyedStateHandle> handles, long rows) implements Serializable {}

    private record Restored(Subtask subtask, double firstRecordSeconds, long digest) {}

    private static Workload workload(int from, int to) {
        return new Workload(
                "rescale-%d-to-%d".formatted(from, to),
                Workload.Kind.DIRECT,
                ROWS,
                (setup, series) ->
                        series.once(
                                setup.backend().base(),
                                () -> {
                                    Setup kept = series.lastingSetup(setup.backend().base());
                                    return new Rescale(
                                            build(kept, from, PRIMER_ROWS),
                                            build(kept, from, setup.size()),
                                            to);
                                }));
    }

    private static Checkpoint build(Setup setup, int parallelism, long rows) throws Exception {
        List<Subtask> subtasks = new ArrayList<>();
        try {
            for (int index = 0; index < parallelism; index++) {
                Subtask subtask = new Subtask(setup, index, parallelism, List.of());
                subtasks.add(subtask);
                Table table = new Table.Values(subtask, VALUE_BYTES);
                for (long row = 0; row < rows; row++) {
                    if (subtask.owns(Table.keyOf(row))) {
                        table.write(row, 0, Dice.roll(setup.seed(), row));
                    }
                }
            }
            Span.awaitQuiet();
            return new Checkpoint(new Checkpoints(setup, subtasks).take(), rows);
        } finally {
            IOUtils.closeAll(subtasks);
        }
    }

    @Override
    public Outcome run(Setup setup) throws Exception {
        restoreAll(setup, primer);
        Span.awaitQuiet();
        return restoreAll(setup, checkpoint);
    }

    private Outcome restoreAll(Setup setup, Checkpoint from) throws Exception {
        Span span = new Span();
        List<Callable<Restored>> tasks = new ArrayList<>();
        for (int i = 0; i < parallelism; i++) {
            int index = i;
            tasks.add(() -> restore(setup, from, index, span));
        }
        ExecutorService threads = Executors.newCachedThreadPool();
        List<Future<Restored>> subtasks = threads.invokeAll(tasks);
        threads.shutdown();

        Map<Figure, Double> figures = span.figures(0);
        long digest = 0;
        for (Future<Restored> subtask : subtasks) {
            Restored restored = subtask.get();
            figures.merge(Figure.FIRST_RECORD_SECONDS, restored.firstRecordSeconds(), Math::max);
            digest += restored.digest();
            restored.subtask().close();
        }
        return new Outcome("%016x".formatted(digest), figures);
    }

    private Restored restore(Setup setup, Checkpoint from, int index, Span span) throws Exception {
        Subtask subtask = new Subtask(setup, index, parallelism, from.handles());
        Table table = new Table.Values(subtask, VALUE_BYTES);
        var rows =
                LongStream.range(0, Math.max(PRIMER_ROWS, from.rows() / ROWS_PER_READ))
                        .map(read -> Dice.below(Dice.roll(setup.seed(), read), from.rows()))
                        .filter(row -> subtask.owns(Table.keyOf(row)))
                        .iterator();
        long digest = table.readModifyWrite(rows.nextLong(), 0);
        double firstRecordSeconds = span.wallSeconds();
        while (rows.hasNext()) {
            digest += table.read(rows.nextLong());
        }
        return new Restored(subtask, firstRecordSeconds, digest);
    }
}
