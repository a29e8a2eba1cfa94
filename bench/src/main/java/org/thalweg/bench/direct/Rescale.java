package org.thalweg.bench.direct;

import java.io.File;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import javax.annotation.Nullable;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.util.IOUtils;
import org.thalweg.bench.harness.Dice;
import org.thalweg.bench.harness.Figure;
import org.thalweg.bench.harness.Outcome;
import org.thalweg.bench.harness.Series;
import org.thalweg.bench.harness.Setup;
import org.thalweg.bench.harness.Span;
import org.thalweg.bench.harness.Trial;
import org.thalweg.bench.harness.Workload;

/**
 * Restores a checkpoint at another parallelism. It times the slowest subtask to its first
 * read-modify-write, and then, through random reads, until it is back at full speed.
 *
 * @param primer a tiny checkpoint, restored first, that loads classes and the native library
 * @param s3 the server that holds both checkpoints, or null for a local folder
 */
public record Rescale(
        Checkpoint primer, Checkpoint checkpoint, int parallelism, @Nullable S3Server.Client s3)
        implements Trial {
    private static final int VALUE_BYTES = 1000;
    private static final long ROWS = 4_000_000;
    private static final int PRIMER_ROWS = 1000;
    private static final int ROWS_PER_DIGESTED_READ = 40;
    private static final long POLL_MILLIS = 250;

    public static final List<Workload> LOCAL =
            List.of(workload(2, 3, false), workload(3, 1, false));
    public static final List<Workload> ON_S3 = List.of(workload(2, 3, true), workload(3, 1, true));

    record Checkpoint(List<KeyedStateHandle> handles, long rows) implements Serializable {}

    private record Restored(Subtask subtask, double firstRecordSeconds, Pace pace, long digest) {}

    private static Workload workload(int from, int to, boolean onS3) {
        return new Workload(
                "rescale-%d-to-%d%s".formatted(from, to, onS3 ? "-s3" : ""),
                Workload.Kind.DIRECT,
                ROWS,
                (setup, series) ->
                        series.once(
                                setup.backend().base(),
                                () ->
                                        prepare(
                                                series.lastingSetup(setup.backend().base()),
                                                from,
                                                to,
                                                onS3 ? startS3(setup, series) : null)));
    }

    private static S3Server.Client startS3(Setup setup, Series series) throws Exception {
        return series.once(S3Server.class, () -> new S3Server(series.lastingSetup(setup.backend())))
                .client;
    }

    private static Rescale prepare(Setup kept, int from, int to, @Nullable S3Server.Client s3)
            throws Exception {
        if (s3 != null) {
            s3.connect(kept);
        }
        return new Rescale(build(kept, from, PRIMER_ROWS), build(kept, from, kept.size()), to, s3);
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
        if (s3 != null) {
            s3.connect(setup);
        }
        new Restore(setup, primer, parallelism).run(0);
        Span.awaitQuiet();
        return new Restore(setup, checkpoint, parallelism).run(Pace.STEADY_SECONDS);
    }

    /** The subtasks of one restore, each reading on a thread of its own until it is stopped. */
    private static final class Restore {
        private final Setup setup;
        private final Checkpoint from;
        private final int parallelism;
        private final CountDownLatch started;
        private final Span span = new Span();
        private volatile boolean stopped;

        Restore(Setup setup, Checkpoint from, int parallelism) throws Exception {
            this.setup = setup;
            this.from = from;
            this.parallelism = parallelism;
            this.started = new CountDownLatch(parallelism);
        }

        Outcome run(double steadySeconds) throws Exception {
            List<Future<Restored>> subtasks = new ArrayList<>();
            for (int i = 0; i < parallelism; i++) {
                int index = i;
                FutureTask<Restored> subtask = new FutureTask<>(() -> runSubtask(index));
                subtasks.add(subtask);
                new Thread(subtask, "subtask " + index).start();
            }
            awaitSteadyFiles(steadySeconds, subtasks);
            stopped = true;

            Map<Figure, Double> figures = new EnumMap<>(Figure.class);
            long digest = 0;
            for (Future<Restored> subtask : subtasks) {
                Restored restored = subtask.get();
                Pace pace = restored.pace();
                figures.merge(
                        Figure.FIRST_RECORD_SECONDS, restored.firstRecordSeconds(), Math::max);
                figures.merge(Figure.FULL_SPEED_SECONDS, pace.secondsToFullSpeed(), Math::max);
                figures.merge(Figure.RECORDS_PER_SECOND, pace.fullSpeed(), Double::sum);
                digest += restored.digest();
            }
            for (Future<Restored> subtask : subtasks) {
                subtask.get().subtask().close();
            }
            return new Outcome("%016x".formatted(digest), figures);
        }

        /** Downloads and compaction change the local files, whatever the backend. */
        private void awaitSteadyFiles(double seconds, List<Future<Restored>> subtasks)
                throws InterruptedException {
            long bytes = -1;
            double changedAt = 0;
            while (subtasks.stream().noneMatch(Future::isDone)) {
                Thread.sleep(POLL_MILLIS);
                long before = bytes;
                bytes = started.getCount() > 0 ? -1 : bytesUnder(setup.localFolder());
                if (bytes < 0 || bytes != before) {
                    changedAt = span.wallSeconds();
                } else if (span.wallSeconds() - changedAt >= seconds) {
                    return;
                }
            }
        }

        private Restored runSubtask(int index) throws Exception {
            Subtask subtask = new Subtask(setup, index, parallelism, from.handles());
            Table table = new Table.Values(subtask, VALUE_BYTES);
            long digestedDraws = Math.max(PRIMER_ROWS, from.rows() / ROWS_PER_DIGESTED_READ);
            Pace pace = new Pace();
            double firstRecordSeconds = 0;
            long digest = 0;
            long reads = 0;
            for (long draw = 0; draw < digestedDraws || !stopped; draw++) {
                long row = Dice.below(Dice.roll(setup.seed(), draw), from.rows());
                if (!subtask.owns(Table.keyOf(row))) {
                    continue;
                }
                long read = reads == 0 ? table.readModifyWrite(row, 0) : table.read(row);
                digest += draw < digestedDraws ? read : 0;
                double seconds = span.wallSeconds();
                pace.note(seconds, reads);
                if (reads++ == 0) {
                    firstRecordSeconds = seconds;
                    started.countDown();
                }
            }
            return new Restored(subtask, firstRecordSeconds, pace, digest);
        }
    }

    /** Unlike {@code Files.walk}, this passes over what vanishes meanwhile. */
    private static long bytesUnder(File file) {
        File[] entries = file.listFiles();
        return entries == null
                ? file.length()
                : Stream.of(entries).mapToLong(Rescale::bytesUnder).sum();
    }
}
