package org.thalweg.oracle;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.NullValueSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.types.NullValue;
import org.thalweg.oracle.StateCalls.Layout;

/** The states of the job under test, and how often each is called. */
final class Mix {
    private static final StateTtlConfig FOREVER = StateTtlConfig.DISABLED;
    private static final StateTtlConfig SINCE_WRITE =
            StateTtlConfig.newBuilder(Duration.ofSeconds(30)).build();
    private static final StateTtlConfig SINCE_READ =
            StateTtlConfig.newBuilder(Duration.ofSeconds(8)).updateTtlOnReadAndWrite().build();

    private final List<Calls> all = new ArrayList<>();
    private final List<Calls> weighted = new ArrayList<>();

    @SuppressWarnings("deprecation") // Jobs still give their states default values.
    Mix() {
        add(80, values("value", Layout.KEYED, FOREVER));
        add(15, values("value, expiring", Layout.KEYED, SINCE_WRITE));
        add(15, values("value, renewed by reads", Layout.WINDOWED, SINCE_READ));
        add(
                25,
                new ValueCalls<>(
                        new ValueStateDescriptor<>(
                                "value with a default",
                                BytePrimitiveArraySerializer.INSTANCE,
                                new byte[] {1, 2, 3}),
                        Step::value,
                        Layout.WINDOWED,
                        FOREVER));
        add(
                5,
                new ValueCalls<>(
                        new ValueStateDescriptor<>(
                                "value of no bytes", NullValueSerializer.INSTANCE),
                        step -> NullValue.getInstance(),
                        Layout.KEYED,
                        FOREVER));
        add(60, new MapCalls("map", Layout.KEYED, FOREVER));
        add(20, new MapCalls("map in windows", Layout.WINDOWED, FOREVER));
        add(20, new MapCalls("map, expiring", Layout.KEYED, SINCE_WRITE));
        add(15, new MapCalls("map, renewed by reads", Layout.KEYED, SINCE_READ));
        add(5, new MapCalls("huge map", Layout.HUGE, FOREVER));
        add(50, new ListCalls("list", Layout.WINDOWED, FOREVER));
        add(15, new ListCalls("list, expiring", Layout.WINDOWED, SINCE_WRITE));
        add(10, new ListCalls("list, renewed by reads", Layout.KEYED, SINCE_READ));
        add(1, new ListCalls("huge list", Layout.HUGE, FOREVER));
        add(20, FoldCalls.reducing("reducing", FOREVER));
        add(10, FoldCalls.reducing("reducing, expiring", SINCE_WRITE));
        add(20, FoldCalls.aggregating("aggregating", FOREVER));
        add(10, FoldCalls.aggregating("aggregating, renewed by reads", SINCE_READ));
        add(60, new TimerCalls("_timer_state/event_windows", 5000));
        add(44, new TimerCalls("_timer_state/processing_user", 3));
    }

    List<Calls> all() {
        return all;
    }

    Calls pick(SplittableRandom random) {
        return weighted.get(random.nextInt(weighted.size()));
    }

    private void add(int weight, Calls calls) {
        all.add(calls);
        weighted.addAll(Collections.nCopies(weight, calls));
    }

    private static Calls values(String name, Layout layout, StateTtlConfig ttl) {
        return new ValueCalls<>(
                new ValueStateDescriptor<>(name, BytePrimitiveArraySerializer.INSTANCE),
                Step::value,
                layout,
                ttl);
    }
}
