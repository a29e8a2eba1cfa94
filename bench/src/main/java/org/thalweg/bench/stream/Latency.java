package org.thalweg.bench.stream;

import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.api.common.accumulators.DoubleCounter;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;
import org.thalweg.bench.harness.Backend;
import org.thalweg.bench.harness.Figure;
import org.thalweg.bench.harness.Series;
import org.thalweg.bench.harness.Setup;
import org.thalweg.bench.harness.Trial;
import org.thalweg.bench.harness.Workload;
import org.thalweg.bench.job.Digest;
import org.thalweg.bench.job.JobTrial;

/**
 * Takes records at a fixed rate, and times each from when it was due to when it is done, so a stall
 * counts against every record that it delays. It is chained to the source: no network buffer adds
 * its own delay. The first quarter of the records warms up, unpaced and untimed.
 */
@SuppressWarnings("NullAway.Init")
public final class Latency extends RunningTotals {
    private static final long serialVersionUID = 1L;
    private static final long EVENTS = 2_500_000;

    private static final Workload TOP_RATE =
            new Workload(
                    "top-rate",
                    Workload.Kind.DATA_STREAM,
                    EVENTS,
                    (setup, series) -> plan(setup, Double.POSITIVE_INFINITY));

    public static final Workload AT_HALF_RATE =
            new Workload("latency", Workload.Kind.DATA_STREAM, EVENTS, Latency::planAtHalfRate)
                    .with(Setup.CHECKPOINT_INTERVAL, "2s");

    private final double nanosPerRecord;
    private final int timedRecords;

    /** Negative while warming up. */
    private int record;

    private long startNanos;
    private transient long[] latencyNanos;

    private Latency(long events, double recordsPerSecond) {
        super(Types.POJO(Totals.class), 1);
        this.nanosPerRecord = 1e9 / recordsPerSecond;
        this.record = -Math.toIntExact(events / 4);
        this.timedRecords = Math.toIntExact(events + record);
    }

    private static Trial planAtHalfRate(Setup setup, Series series) throws Exception {
        double top =
                series.outcomeOf(TOP_RATE, Backend.ROCKSDB_TUNED).get(Figure.RECORDS_PER_SECOND);
        return plan(setup, top / 2);
    }

    private static Trial plan(Setup setup, double rate) throws Exception {
        return JobTrial.plan(setup, env -> define(env, new Latency(setup.size(), rate)));
    }

    private static void define(StreamExecutionEnvironment env, Latency function) {
        DataStream<Bid> bids = Bid.stream(env.setParallelism(1));
        Digest.attach(
                DataStreamUtils.reinterpretAsKeyedStream(
                                bids, bid -> bid.auction << 32 | bid.bidder, Types.LONG)
                        .flatMap(function),
                change -> change);
    }

    @Override
    public void open(OpenContext context) {
        super.open(context);
        latencyNanos = new long[timedRecords];
    }

    @Override
    public void flatMap(Bid bid, Collector<Long> out) throws IOException {
        if (record == 0) {
            startNanos = System.nanoTime();
        }
        long due = startNanos + (long) (record * nanosPerRecord);
        while (record > 0 && System.nanoTime() - due < 0) {
            Thread.onSpinWait();
        }
        super.flatMap(bid, out);
        long now = System.nanoTime();
        if (record >= 0) {
            latencyNanos[record] = now - due;
        }
        if (++record == timedRecords) {
            Arrays.sort(latencyNanos);
            report(Figure.LATENCY_P999_MICROS, latencyNanos[(int) (timedRecords * 0.999)] / 1e3);
            report(Figure.RECORDS_PER_SECOND, timedRecords * 1e9 / (now - startNanos));
        }
    }

    private void report(Figure figure, double value) {
        getRuntimeContext().addAccumulator(figure.name(), new DoubleCounter(value));
    }
}
