package org.thalweg.e2e;

import java.util.Arrays;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.serialization.SimpleStringEncoder;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.filesystem.rollingpolicies.OnCheckpointRollingPolicy;
import org.apache.flink.util.Collector;

/**
 * An endless job in which any lost, repeated or stale piece of state shows in the output. For each
 * record it writes one line with all that its key held, and later one line from a timer.
 *
 * <p>Arguments: output folder, keys, payload bytes, rate, pace.
 */
public final class LedgerJob {
    static final int MAP_ENTRIES = 3;
    static final int LIST_ELEMENTS = 4;
    static final long TIMER_DELAY = 50;

    private LedgerJob() {}

    public static void main(String[] args) throws Exception {
        LedgerInput input =
                new LedgerInput(
                        Integer.parseInt(args[1]),
                        Integer.parseInt(args[2]),
                        Integer.parseInt(args[3]),
                        LedgerInput.Pace.valueOf(args[4]));
        DataGeneratorSource<Long> records =
                new DataGeneratorSource<>(
                        record -> record,
                        Long.MAX_VALUE,
                        input.pace == LedgerInput.Pace.PER_SECOND
                                ? RateLimiterStrategy.perSecond(input.rate)
                                : RateLimiterStrategy.perCheckpoint(input.rate),
                        Types.LONG);
        WatermarkStrategy<Long> recordAsTime =
                WatermarkStrategy.<Long>forMonotonousTimestamps()
                        .withTimestampAssigner((record, previous) -> record);

        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        // One source task keeps each key's records in order.
        env.fromSource(records, recordAsTime, "records")
                .setParallelism(1)
                .uid("records")
                .keyBy(input::keyOf, Types.LONG)
                .process(new Bookkeeper(input))
                .name("ledger")
                .uid("ledger")
                .sinkTo(
                        FileSink.forRowFormat(new Path(args[0]), new SimpleStringEncoder<String>())
                                .withRollingPolicy(OnCheckpointRollingPolicy.build())
                                .build())
                .uid("output");
        env.execute("ledger");
    }

    @SuppressWarnings("NullAway.Init") // Flink calls open() first.
    private static final class Bookkeeper extends KeyedProcessFunction<Long, Long, String> {
        private static final long serialVersionUID = 1L;

        private final LedgerInput input;
        private transient ValueState<byte[]> lastPayload;
        private transient MapState<Long, Long> recentRecords;
        private transient ListState<Long> batch;

        Bookkeeper(LedgerInput input) {
            this.input = input;
        }

        @Override
        public void open(OpenContext context) {
            lastPayload =
                    getRuntimeContext()
                            .getState(new ValueStateDescriptor<>("last-payload", byte[].class));
            recentRecords =
                    getRuntimeContext()
                            .getMapState(
                                    new MapStateDescriptor<>("recent", Types.LONG, Types.LONG));
            batch =
                    getRuntimeContext()
                            .getListState(new ListStateDescriptor<>("batch", Types.LONG));
        }

        @Override
        public void processElement(Long record, Context context, Collector<String> out)
                throws Exception {
            StringBuilder line = new StringBuilder("record ").append(record);
            line.append(" payload ").append(Arrays.hashCode(lastPayload.value()));
            line.append(" map");
            recentRecords.values().forEach(value -> line.append(' ').append(value));
            line.append(" list");
            batch.get().forEach(element -> line.append(' ').append(element));
            out.collect(line.toString());

            long visit = record / input.keys;
            lastPayload.update(input.payloadOf(record));
            recentRecords.put(visit, record);
            recentRecords.remove(visit - MAP_ENTRIES);
            if (visit % LIST_ELEMENTS == 0) {
                batch.clear();
            }
            batch.add(record);
            context.timerService().registerEventTimeTimer(record + TIMER_DELAY);
        }

        @Override
        public void onTimer(long time, OnTimerContext context, Collector<String> out) {
            out.collect("timer " + (time - TIMER_DELAY) + " key " + context.getCurrentKey());
        }
    }
}
