package org.thalweg.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.v2.ListState;
import org.apache.flink.api.common.state.v2.ListStateDescriptor;
import org.apache.flink.api.common.state.v2.MapState;
import org.apache.flink.api.common.state.v2.MapStateDescriptor;
import org.apache.flink.api.common.state.v2.ReducingState;
import org.apache.flink.api.common.state.v2.ReducingStateDescriptor;
import org.apache.flink.api.common.state.v2.StateDescriptor;
import org.apache.flink.api.common.state.v2.ValueState;
import org.apache.flink.api.common.state.v2.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.thalweg.testing.Backend;

/** Jobs on the asynchronous State V2 API. */
@Timeout(180)
class StateV2Test {
    private static final int RECORDS = 10_000;
    private static final AtomicBoolean FAILED = new AtomicBoolean();

    @Test
    void resultsEqualThoseOfRocksDbThroughAFailover(@TempDir Path folder) throws Exception {
        FAILED.set(false);
        Configuration recovering =
                Jobs.configuration(Backend.THALWEG)
                        .set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ofMillis(20))
                        .set(CheckpointingOptions.CHECKPOINTS_DIRECTORY, folder.toUri().toString())
                        .set(RestartStrategyOptions.RESTART_STRATEGY, "fixed-delay")
                        .set(RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_ATTEMPTS, 1)
                        .set(
                                RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_DELAY,
                                Duration.ZERO);

        List<String> actual = ledger(numbers(recovering).map(new FailOnce()).setParallelism(1));

        assertThat(FAILED).isTrue();
        assertThat(actual)
                .hasSize(RECORDS + 100)
                .isEqualTo(ledger(numbers(Jobs.configuration(Backend.ROCKSDB))));
    }

    /** Flink's own adaptor, through which RocksDB serves this API, drops the TTL. */
    @Test
    void ttlIsHonoured() throws Exception {
        assertThat(readAfterTtl(Backend.THALWEG)).containsExactly("null null false null");
        assertThat(readAfterTtl(Backend.ROCKSDB)).containsExactly("0 0 true 0");
    }

    private static DataStream<Long> numbers(Configuration configuration) {
        return Jobs.numbers(Jobs.environment(configuration), RECORDS);
    }

    private static List<String> ledger(DataStream<Long> numbers) throws Exception {
        return Jobs.sortedOutput(
                numbers.keyBy(number -> number % 100, Types.LONG)
                        .enableAsyncState()
                        .process(new Ledger()));
    }

    private static List<String> readAfterTtl(Backend backend) throws Exception {
        return Jobs.sortedOutput(
                Jobs.numbers(Jobs.environment(Jobs.configuration(backend)), 1)
                        .keyBy(number -> number, Types.LONG)
                        .enableAsyncState()
                        .process(new Forgetter()));
    }

    private abstract static class WithStates extends KeyedProcessFunction<Long, Long, String> {
        private static final long serialVersionUID = 1L;

        transient ValueState<Long> last;
        transient ListState<Long> recent;
        transient MapState<Long, Long> byDigit;
        transient ReducingState<Long> sum;

        <D extends StateDescriptor<?>> D configure(D descriptor) {
            return descriptor;
        }

        @Override
        public void open(OpenContext context) {
            RuntimeContext task = getRuntimeContext();
            last = task.getState(configure(new ValueStateDescriptor<>("last", Types.LONG)));
            recent = task.getListState(configure(new ListStateDescriptor<>("recent", Types.LONG)));
            byDigit =
                    task.getMapState(
                            configure(
                                    new MapStateDescriptor<>("by digit", Types.LONG, Types.LONG)));
            sum =
                    task.getReducingState(
                            configure(new ReducingStateDescriptor<>("sum", Long::sum, Types.LONG)));
        }
    }

    private static final class Ledger extends WithStates {
        private static final long serialVersionUID = 1L;

        @Override
        public void processElement(Long number, Context context, Collector<String> out) {
            context.timerService().registerEventTimeTimer(1);
            StringBuilder line = new StringBuilder(number + ":");
            last.asyncValue()
                    .thenAccept(
                            previous -> {
                                line.append(previous);
                            })
                    .thenCompose(done -> last.asyncUpdate(number))
                    .thenCompose(
                            done ->
                                    number % 7 == 0
                                            ? recent.asyncUpdate(List.of(number))
                                            : recent.asyncAdd(number))
                    .thenCompose(
                            done ->
                                    number % 3 == 0
                                            ? byDigit.asyncRemove(number % 11)
                                            : byDigit.asyncPut(number % 11, number))
                    .thenCompose(done -> sum.asyncAdd(number))
                    .thenCompose(done -> recent.asyncGet())
                    .thenCompose(
                            elements ->
                                    elements.onNext(
                                            element -> {
                                                line.append(' ').append(element);
                                            }))
                    .thenCompose(done -> byDigit.asyncEntries())
                    .thenCompose(
                            entries ->
                                    entries.onNext(
                                            entry -> {
                                                line.append(' ')
                                                        .append(entry.getKey())
                                                        .append('=')
                                                        .append(entry.getValue());
                                            }))
                    .thenAccept(done -> out.collect(line.toString()));
        }

        @Override
        public void onTimer(long timestamp, OnTimerContext context, Collector<String> out) {
            long key = context.getCurrentKey();
            sum.asyncGet().thenAccept(total -> out.collect("sum of " + key + ": " + total));
        }
    }

    private static final class Forgetter extends WithStates {
        private static final long serialVersionUID = 1L;

        @Override
        <D extends StateDescriptor<?>> D configure(D descriptor) {
            descriptor.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofMillis(1)).build());
            return descriptor;
        }

        @Override
        public void processElement(Long number, Context context, Collector<String> out)
                throws Exception {
            last.update(number);
            recent.add(number);
            byDigit.put(number, number);
            sum.add(number);
            Thread.sleep(20);
            Iterable<Long> elements = recent.get();
            Long first =
                    elements != null && elements.iterator().hasNext()
                            ? elements.iterator().next()
                            : null;
            out.collect(
                    last.value() + " " + first + " " + byDigit.contains(number) + " " + sum.get());
        }
    }

    /** Holds the stream back until a checkpoint has state in it, and then fails the task. */
    private static final class FailOnce
            implements MapFunction<Long, Long>, CheckpointedFunction, CheckpointListener {
        private static final long serialVersionUID = 1L;

        private long records;
        private long checkpointWithState = Long.MAX_VALUE;

        @Override
        public Long map(Long number) throws InterruptedException {
            if (++records > 500 && !FAILED.get()) {
                Thread.sleep(1);
            }
            return number;
        }

        @Override
        public void initializeState(FunctionInitializationContext context) {}

        @Override
        public void snapshotState(FunctionSnapshotContext context) {
            if (records > 500) {
                checkpointWithState = Math.min(checkpointWithState, context.getCheckpointId());
            }
        }

        @Override
        public void notifyCheckpointComplete(long id) {
            if (id >= checkpointWithState && !FAILED.getAndSet(true)) {
                throw new IllegalStateException("The test fails this task on purpose");
            }
        }
    }
}
