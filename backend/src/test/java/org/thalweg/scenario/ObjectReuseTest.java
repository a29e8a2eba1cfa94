package org.thalweg.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.tuple.Tuple1;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.thalweg.testing.Backend;

/**
 * With object reuse on, a job that changes objects after handing them over has RocksDB's results.
 */
@Timeout(180)
class ObjectReuseTest {
    private static final int RECORDS = 30_000;
    private static final TypeInformation<Tuple2<Long, Long>> PAIR =
            Types.TUPLE(Types.LONG, Types.LONG);

    @Test
    void resultsEqualThoseOfRocksDb() throws Exception {
        assertThat(run(Backend.THALWEG))
                .hasSizeGreaterThan(RECORDS)
                .isEqualTo(run(Backend.ROCKSDB));
    }

    private static List<String> run(Backend backend) throws Exception {
        Configuration configuration =
                Jobs.configuration(backend).set(PipelineOptions.OBJECT_REUSE, true);
        DataStream<Long> numbers = Jobs.numbers(Jobs.environment(configuration), RECORDS);
        KeyedStream<Tuple2<Long, Long>, Tuple1<Long>> pairs =
                numbers.assignTimestampsAndWatermarks(
                                WatermarkStrategy.<Long>forGenerator(context -> new EveryHundred())
                                        .withTimestampAssigner((number, unused) -> number))
                        .map(number -> Tuple2.of(number * number % 211, number), PAIR)
                        .setParallelism(1)
                        .keyBy(new OneKeyObject(), Types.TUPLE(Types.LONG));
        DataStream<String> sessions =
                pairs.window(EventTimeSessionWindows.withGap(Duration.ofMillis(110)))
                        .reduce(
                                (sum, next) -> {
                                    sum.f1 += next.f1;
                                    return sum;
                                })
                        .map(sum -> "session " + sum, Types.STRING);
        return Jobs.sortedOutput(pairs.process(new Meddler()).union(sessions));
    }

    /** Watermarks at fixed places in the stream, so that timers fire at the same places too. */
    private static final class EveryHundred implements WatermarkGenerator<Long> {
        @Override
        public void onEvent(Long number, long timestamp, WatermarkOutput output) {
            if (number % 100 == 0) {
                output.emitWatermark(new org.apache.flink.api.common.eventtime.Watermark(number));
            }
        }

        @Override
        public void onPeriodicEmit(WatermarkOutput output) {}
    }

    private static final class OneKeyObject
            implements KeySelector<Tuple2<Long, Long>, Tuple1<Long>> {
        private static final long serialVersionUID = 1L;

        private final Tuple1<Long> key = new Tuple1<>();

        @Override
        public Tuple1<Long> getKey(Tuple2<Long, Long> pair) {
            key.f0 = pair.f0;
            return key;
        }
    }

    private static final class Meddler
            extends KeyedProcessFunction<Tuple1<Long>, Tuple2<Long, Long>, String> {
        private static final long serialVersionUID = 1L;

        private transient ValueState<Tuple2<Long, Long>> last;
        private transient ListState<Tuple2<Long, Long>> recent;
        private transient MapState<Tuple2<Long, Long>, Tuple2<Long, Long>> byDigit;

        @Override
        public void open(OpenContext context) {
            last = getRuntimeContext().getState(new ValueStateDescriptor<>("last", PAIR));
            recent = getRuntimeContext().getListState(new ListStateDescriptor<>("recent", PAIR));
            byDigit =
                    getRuntimeContext()
                            .getMapState(new MapStateDescriptor<>("by digit", PAIR, PAIR));
        }

        @Override
        public void processElement(Tuple2<Long, Long> pair, Context context, Collector<String> out)
                throws Exception {
            out.collect(
                    pair
                            + " after "
                            + describeAndSpoil(last.value())
                            + describeAndSpoil(last.value()));
            context.timerService().registerEventTimeTimer(pair.f1 / 1000 * 1000 + 1000);
            last.update(pair);
            pair.f1++;
            recent.add(pair);
            pair.f1 %= 5;
            byDigit.put(pair, pair);
            pair.f1 = -1L;
        }

        @Override
        public void onTimer(long timestamp, OnTimerContext context, Collector<String> out)
                throws Exception {
            StringBuilder line = new StringBuilder(context.getCurrentKey() + " at " + timestamp);
            for (int pass = 0; pass < 2; pass++) {
                for (Tuple2<Long, Long> element : recent.get()) {
                    line.append(describeAndSpoil(element));
                }
                for (var entry : byDigit.entries()) {
                    line.append(describeAndSpoil(entry.getKey()))
                            .append(describeAndSpoil(entry.getValue()));
                }
            }
            recent.clear();
            out.collect(line.toString());
        }

        private static String describeAndSpoil(Tuple2<Long, Long> pair) {
            String description = String.valueOf(pair);
            if (pair != null) {
                pair.f1 = -2L;
            }
            return description;
        }
    }
}
