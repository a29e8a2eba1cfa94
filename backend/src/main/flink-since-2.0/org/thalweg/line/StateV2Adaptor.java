package org.thalweg.line;

import java.io.IOException;
import org.apache.flink.api.common.state.v2.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.v2.StateDescriptorUtils;
import org.apache.flink.runtime.state.v2.adaptor.AsyncKeyedStateBackendAdaptor;
import org.apache.flink.runtime.state.v2.internal.InternalKeyedState;

/** Serves State V2 from the keyed backend as Flink's adaptor does, but honours the states' TTL. */
final class StateV2Adaptor<K> extends AsyncKeyedStateBackendAdaptor<K> {
    StateV2Adaptor(CheckpointableKeyedStateBackend<K> backend) {
        super(backend);
    }

    @Override
    @SuppressWarnings({"rawtypes", "TypeParameterUnusedInFormals"})
    public <N, S extends InternalKeyedState, SV> S createStateInternal(
            N defaultNamespace,
            TypeSerializer<N> namespaceSerializer,
            StateDescriptor<SV> descriptor)
            throws Exception {
        if (descriptor.getTtlConfig().isEnabled()) {
            // The adaptor then finds the state by its name, and its own descriptor goes unused.
            org.apache.flink.api.common.state.StateDescriptor<?, ?> withTtl =
                    StateDescriptorUtils.transformFromV2ToV1(descriptor);
            withTtl.enableTimeToLive(descriptor.getTtlConfig());
            getKeyedStateBackend().getOrCreateKeyedState(namespaceSerializer, withTtl);
        }
        return super.createStateInternal(defaultNamespace, namespaceSerializer, descriptor);
    }

    // Flink closes and disposes only what it was given, and its adaptor passes neither call on.
    @Override
    public void close() throws IOException {
        getKeyedStateBackend().close();
    }

    @Override
    public void dispose() {
        getKeyedStateBackend().dispose();
    }
}
