package org.thalweg.oracle;

import java.util.function.Function;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.runtime.state.internal.InternalValueState;

/** Calls on a ValueState. */
final class ValueCalls<V> extends StateCalls<InternalValueState<Object, Object, V>> {
    private final Function<Step, V> values;

    ValueCalls(
            ValueStateDescriptor<V> descriptor,
            Function<Step, V> values,
            Layout layout,
            StateTtlConfig ttl) {
        super(descriptor, layout, ttl);
        this.values = values;
    }

    @Override
    void callRow(Step step, InternalValueState<Object, Object, V> state) throws Exception {
        do {
            int draw = step.random.nextInt(20);
            if (draw < 8) {
                step.see(state.value());
            } else if (draw < 18) {
                state.update(values.apply(step));
                step.overwriteWritten();
            } else if (draw < 19) {
                state.update(null);
            } else {
                state.clear();
            }
        } while (step.oneIn(2));
    }

    @Override
    void readRow(Step step, InternalValueState<Object, Object, V> state) throws Exception {
        V value = state.value();
        if (value != null) {
            step.see(value);
        }
    }
}
