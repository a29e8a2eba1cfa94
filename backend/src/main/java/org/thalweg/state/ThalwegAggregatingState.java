package org.thalweg.state;

import java.io.IOException;
import java.util.Collection;
import javax.annotation.Nullable;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.runtime.state.internal.InternalAggregatingState;

@SuppressWarnings("NullAway.Init")
final class ThalwegAggregatingState<K, N, I, A, O> extends SingleValueState<K, N, A>
        implements InternalAggregatingState<K, N, I, A, O> {
    private AggregateFunction<I, A, O> function;

    ThalwegAggregatingState(StateContext<K> context, int id) {
        super(context, id);
    }

    @Override
    @SuppressWarnings("unchecked")
    void declare(Declaration<N, A> declaration) {
        super.declare(declaration);
        function =
                ((AggregatingStateDescriptor<I, A, O>) declaration.descriptor)
                        .getAggregateFunction();
    }

    @Nullable
    @Override
    public O get() throws IOException {
        A accumulator = getInternal();
        return accumulator == null ? null : function.getResult(accumulator);
    }

    @Override
    public void add(I value) throws IOException {
        A accumulator = getInternal();
        updateInternal(
                function.add(
                        value, accumulator == null ? function.createAccumulator() : accumulator));
    }

    @Override
    public void mergeNamespaces(N target, Collection<N> sources) throws Exception {
        merge(target, sources, function::merge);
    }
}
