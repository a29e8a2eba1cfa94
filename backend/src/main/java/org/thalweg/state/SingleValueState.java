package org.thalweg.state;

import java.io.IOException;
import java.util.Collection;
import javax.annotation.Nullable;
import org.apache.flink.util.function.BiFunctionWithException;
import org.thalweg.engine.Session;

/** A state whose row is one value. */
abstract class SingleValueState<K, N, V> extends RowState<K, N, V> {
    SingleValueState(StateContext<K> context, int id) {
        super(context, id);
    }

    @Nullable
    public final V getInternal() throws IOException {
        selectRow();
        return session.get() ? serializer.deserialize(session.output()) : null;
    }

    public final void updateInternal(V value) throws IOException {
        selectRow();
        session.serialize(value, serializer);
        session.put();
    }

    /** Combines the sources in their order and then the target, as Flink's RocksDB backend does. */
    final void merge(
            N target,
            @Nullable Collection<N> sources,
            BiFunctionWithException<V, V, V, Exception> combine)
            throws Exception {
        if (sources == null) {
            return;
        }
        V merged = null;
        for (N source : sources) {
            if (source != null) {
                setCurrentNamespace(source);
                V value = getInternal();
                if (value != null) {
                    clear();
                    merged = merged == null ? value : combine.apply(merged, value);
                }
            }
        }
        if (merged != null) {
            setCurrentNamespace(target);
            V value = getInternal();
            merged = value == null ? merged : combine.apply(merged, value);
            // Flink's TTL functions return null when both sides have expired.
            if (merged == null) {
                clear();
            } else {
                updateInternal(merged);
            }
        }
    }

    @Nullable
    @Override
    final byte[] readSerialized(Session own) {
        return own.get() ? own.output().readRemaining() : null;
    }
}
