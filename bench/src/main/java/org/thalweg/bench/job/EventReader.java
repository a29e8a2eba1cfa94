package org.thalweg.bench.job;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.core.io.InputStatus;
import org.thalweg.bench.job.EventSource.Position;

/**
 * One subtask's share of the events. Subtasks take whole milliseconds in turn, so events with equal
 * timestamps keep their order at any parallelism. Watermarks follow event time and not the clock,
 * so a fast backend holds no more state than a slow one.
 */
final class EventReader<T> implements SourceReader<T, Position> {
    private static final long WATERMARK_LAG_MILLIS = 4_000;
    private static final long WATERMARK_INTERVAL_MILLIS = 200;

    private final Schedule schedule;
    private final LongFunction<T> generator;
    private final int subtask;
    private final int parallelism;

    private long next;
    private long nextWatermarkMillis;
    private long tenthsShown;
    private boolean mustFail;

    EventReader(Schedule schedule, LongFunction<T> generator, int subtask, int parallelism) {
        this.schedule = schedule;
        this.generator = generator;
        this.subtask = subtask;
        this.parallelism = parallelism;
        this.next = (long) subtask * schedule.eventsPerMillisecond();
        this.mustFail = schedule.failMidway() && subtask == 0;
    }

    @Override
    public InputStatus pollNext(ReaderOutput<T> output) {
        if (awaitsFailure()) {
            return InputStatus.NOTHING_AVAILABLE;
        }
        if (next >= schedule.events()) {
            return InputStatus.END_OF_INPUT;
        }
        long millis = schedule.millisOf(next);
        output.collect(generator.apply(next), millis);
        if (++next % schedule.eventsPerMillisecond() == 0) {
            next += (parallelism - 1L) * schedule.eventsPerMillisecond();
            if (millis >= nextWatermarkMillis) {
                output.emitWatermark(new Watermark(millis - WATERMARK_LAG_MILLIS));
                nextWatermarkMillis = millis + WATERMARK_INTERVAL_MILLIS;
                long tenths = next * 10 / schedule.events();
                if (tenths > tenthsShown) {
                    tenthsShown = tenths;
                    show(tenths * 10 + "%");
                }
            }
        }
        return InputStatus.MORE_AVAILABLE;
    }

    @Override
    public List<Position> snapshotState(long checkpointId) {
        return List.of(new Position(next));
    }

    @Override
    public void addSplits(List<Position> restored) {
        next = restored.get(0).next();
        tenthsShown = next * 10 / schedule.events();
        mustFail = false;
        show("[restored]");
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) throws IOException {
        if (mustFail && next >= schedule.events() / 2) {
            show("[task failed]");
            throw new IOException("A failure on purpose, after checkpoint " + checkpointId);
        }
    }

    private void show(String step) {
        if (schedule.showProgress() && subtask == 0) {
            System.out.print(" " + step);
            System.out.flush();
        }
    }

    /** However fast the job, the failure leaves it work to do on restored state. */
    private boolean awaitsFailure() {
        return mustFail && next >= schedule.events() / 4 * 3;
    }

    /** Flink also asks after back pressure, and then waits for this future. */
    @Override
    public CompletableFuture<Void> isAvailable() {
        return awaitsFailure()
                ? new CompletableFuture<>()
                : CompletableFuture.completedFuture(null);
    }

    @Override
    public void start() {}

    @Override
    public void notifyNoMoreSplits() {}

    @Override
    public void close() {}
}
