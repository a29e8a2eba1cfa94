package org.thalweg.cluster;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ReducingState;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/**
 * Keeps state of every kind, and timers, and at the end of the input states all of it for each key.
 * A record that is lost, repeated or out of order changes that statement.
 */
final class Ledger extends KeyedProcessFunction<String, Long, Void> {
    static final int KEYS = 499;
    static final Map<String, String> STATEMENTS = new ConcurrentHashMap<>();

    /** Set it, and the next record fails the job. */
    static final AtomicBoolean FAIL = new AtomicBoolean();

    private static final long serialVersionUID = 1L;
    private static final long CLOSING_TIME = 1000;

    private transient ValueState<Long> hash;
    private transient ReducingState<Long> sum;
    private transient ListState<String> recent;
    private transient MapState<Long, String> slots;

    static String keyOf(long number) {
        return "account-" + number % KEYS;
    }

    @Override
    public void open(OpenContext context) {
        var runtime = getRuntimeContext();
        hash = runtime.getState(new ValueStateDescriptor<>("hash", Types.LONG));
        sum = runtime.getReducingState(new ReducingStateDescriptor<>("sum", Long::sum, Types.LONG));
        recent = runtime.getListState(new ListStateDescriptor<>("recent", Types.STRING));
        slots = runtime.getMapState(new MapStateDescriptor<>("slots", Types.LONG, Types.STRING));
    }

    @Override
    public void processElement(Long number, Context context, Collector<Void> out) throws Exception {
        if (FAIL.getAndSet(false)) {
            throw new PlannedFailure();
        }
        mix(number);
        sum.add(number);
        if (number % 41 == 0) {
            mix(String.join("", recent.get()).hashCode());
            recent.clear();
        }
        recent.add("," + number);
        if (number % 5 == 0) {
            slots.remove(number % 13);
            context.timerService().deleteEventTimeTimer(number % 17);
        } else {
            slots.put(number % 13, String.valueOf(number).repeat((int) (number % 60)));
            context.timerService().registerEventTimeTimer(number % 17);
        }
        if (number < KEYS) {
            context.timerService().registerEventTimeTimer(CLOSING_TIME);
        }
    }

    @Override
    public void onTimer(long time, OnTimerContext context, Collector<Void> out) throws Exception {
        mix(time);
        if (time == CLOSING_TIME) {
            Map<Long, String> entries = new HashMap<>();
            slots.entries().forEach(entry -> entries.put(entry.getKey(), entry.getValue()));
            STATEMENTS.put(
                    context.getCurrentKey(),
                    "%d %d %s %d"
                            .formatted(
                                    hash.value(),
                                    sum.get(),
                                    String.join("", recent.get()),
                                    entries.hashCode()));
        }
    }

    private void mix(long number) throws IOException {
        Long before = hash.value();
        hash.update((before == null ? 0 : before * 1_000_003) + number);
    }

    static final class PlannedFailure extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }
}
