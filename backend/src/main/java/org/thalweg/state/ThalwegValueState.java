package org.thalweg.state;

import java.io.IOException;
import javax.annotation.Nullable;
import org.apache.flink.runtime.state.internal.InternalValueState;

final class ThalwegValueState<K, N, V> extends SingleValueState<K, N, V>
        implements InternalValueState<K, N, V> {
    @Nullable private V defaultValue;

    ThalwegValueState(StateContext<K> context, int id) {
        super(context, id);
    }

    @Override
    void declare(Declaration<N, V> declaration) {
        super.declare(declaration);
        defaultValue = declaration.descriptor.getDefaultValue();
    }

    @Nullable
    @Override
    public V value() throws IOException {
        selectRow();
        if (session.get()) {
            return serializer.deserialize(session.output());
        }
        return defaultValue == null ? null : serializer.copy(defaultValue);
    }

    @Override
    public void update(@Nullable V value) throws IOException {
        if (value == null) {
            clear();
        } else {
            updateInternal(value);
        }
    }
}
