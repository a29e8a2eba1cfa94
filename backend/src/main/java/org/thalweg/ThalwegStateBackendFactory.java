package org.thalweg;

import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.runtime.state.StateBackendFactory;
import org.thalweg.line.VersionCheck;

/** Makes the backend that {@code state.backend.type} names. It loads no native code. */
@PublicEvolving
public class ThalwegStateBackendFactory implements StateBackendFactory<ThalwegStateBackend> {
    @Override
    public ThalwegStateBackend createFromConfig(ReadableConfig config, ClassLoader classLoader) {
        VersionCheck.run();
        return new ThalwegStateBackend().configure(config, classLoader);
    }
}
