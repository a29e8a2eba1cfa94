package org.thalweg.bench.stream;

import java.time.Duration;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;
import org.thalweg.bench.harness.Dice;

/** Reports an auction's total once it has had no bid for a while. Each bid moves its timer on. */
@SuppressWarnings("NullAway.Init")
final class QuietAuctions extends KeyedProcessFunction<Long, Bid, Long> {
    private static final long serialVersionUID = 1L;
    private static final long QUIET_MILLIS = 5_000;

    /** Longer than any run, since what expires by the clock would differ between backends. */
    private static final Duration TTL = Duration.ofDays(1);

    private transient ValueState<Tuple2<Long, Long>> deadlineAndTotal;

    @Override
    public void open(OpenContext context) {
        ValueStateDescriptor<Tuple2<Long, Long>> descriptor =
                new ValueStateDescriptor<>("auction", Types.TUPLE(Types.LONG, Types.LONG));
        descriptor.enableTimeToLive(StateTtlConfig.newBuilder(TTL).build());
        deadlineAndTotal = getRuntimeContext().getState(descriptor);
    }

    @Override
    public void processElement(Bid bid, Context at, Collector<Long> out) throws Exception {
        long deadline = at.timestamp() + QUIET_MILLIS;
        long total = bid.price;
        Tuple2<Long, Long> before = deadlineAndTotal.value();
        if (before != null) {
            at.timerService().deleteEventTimeTimer(before.f0);
            deadline = Math.max(deadline, before.f0);
            total += before.f1;
        }
        at.timerService().registerEventTimeTimer(deadline);
        deadlineAndTotal.update(Tuple2.of(deadline, total));
    }

    @Override
    public void onTimer(long deadline, OnTimerContext at, Collector<Long> out) throws Exception {
        out.collect(Dice.roll(at.getCurrentKey(), deadline + deadlineAndTotal.value().f1));
    }
}
