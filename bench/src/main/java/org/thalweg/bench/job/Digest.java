package org.thalweg.bench.job;

import java.io.Serializable;
import java.util.List;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;

/**
 * The end of every job: the count of the final table's rows and the sum of their hashes. A
 * retraction subtracts, so neither order nor passing results leave a trace. Both are checkpointed.
 */
@SuppressWarnings("NullAway.Init")
public final class Digest<T> extends RichFlatMapFunction<T, Void> implements CheckpointedFunction {
    private static final long serialVersionUID = 1L;
    private static final String ROWS = "digest rows";
    private static final String SUM = "digest sum";

    /** Reads a job's output as changes to a table. */
    public interface Changes<T> extends Serializable {
        long hash(T row);

        default boolean retracts(T row) {
            return false;
        }
    }

    private final Changes<T> changes;
    private final LongCounter rows = new LongCounter();
    private final LongCounter sum = new LongCounter();
    private transient ListState<long[]> saved;

    private Digest(Changes<T> changes) {
        this.changes = changes;
    }

    public static <T> DataStreamSink<?> attach(DataStream<T> output, Changes<T> changes) {
        return output.flatMap(new Digest<>(changes), Types.VOID)
                .name("digest")
                .setParallelism(output.getParallelism())
                .sinkTo(new DiscardingSink<>())
                .setParallelism(output.getParallelism());
    }

    static String of(JobExecutionResult job) {
        long rows = job.getAccumulatorResult(ROWS);
        long sum = job.getAccumulatorResult(SUM);
        return "%d/%016x".formatted(rows, sum);
    }

    @Override
    public void flatMap(T row, Collector<Void> out) {
        long sign = changes.retracts(row) ? -1 : 1;
        rows.add(sign);
        sum.add(sign * changes.hash(row));
    }

    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
        saved =
                context.getOperatorStateStore()
                        .getListState(new ListStateDescriptor<>("digest", long[].class));
        for (long[] part : saved.get()) {
            rows.add(part[0]);
            sum.add(part[1]);
        }
        getRuntimeContext().addAccumulator(ROWS, rows);
        getRuntimeContext().addAccumulator(SUM, sum);
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws Exception {
        saved.update(List.of(new long[] {rows.getLocalValue(), sum.getLocalValue()}));
    }
}
