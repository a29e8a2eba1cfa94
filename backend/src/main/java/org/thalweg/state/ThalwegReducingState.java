package org.thalweg.state;

import java.io.IOException;
import java.util.Collection;
import javax.annotation.Nullable;
import org.apache.flink.api.common.functions.ReduceFunction;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.runtime.state.internal.InternalReducingState;

@SuppressWarnings("NullAway.Init")
final class ThalwegReducingState<K, N, V> extends SingleValueState<K, N, V>
        implements InternalReducingState<K, N, V> {
    private ReduceFunction<V> function;

    ThalwegReducingState(StateContext<K> context, int id) {
        super(context, id);
    }

    @Override
    void declare(Declaration<N, V> declaration) {
        super.declare(declaration);
        function = ((ReducingStateDescriptor<V>) declaration.descriptor).getReduceFunction();
    }

    @Nullable
    @Override
    public V get() throws IOException {
        return getInternal();
    }

    @Override
    public void add(V value) throws Exception {
        V reduced = getInternal();
        updateInternal(reduced == null ? value : function.reduce(reduced, value));
    }

    @Override
    public void mergeNamespaces(N target, Collection<N> sources) throws Exception {
        merge(target, sources, function::reduce);
    }
}
