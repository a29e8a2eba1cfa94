package org.thalweg;

import org.apache.flink.FlinkVersion;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.runtime.state.StateBackendFactory;
import org.thalweg.line.FlinkLine;

/** Makes the backend that {@code state.backend.type} names. It loads no native code. */
@PublicEvolving
public class ThalwegStateBackendFactory implements StateBackendFactory<ThalwegStateBackend> {
    @Override
    public ThalwegStateBackend createFromConfig(ReadableConfig config, ClassLoader classLoader) {
        checkFlinkVersion(FlinkVersion.current().toString());
        return new ThalwegStateBackend().configure(config, classLoader);
    }

    /** Flink's state interfaces change between minor versions, and would fail to link later on. */
    static void checkFlinkVersion(String version) {
        if (!FlinkLine.VERSIONS.contains(version)) {
            throw new IllegalConfigurationException(
                    "This Thalweg jar is for Flink %s, but this is Flink %s. Use the jar that is"
                            + " built for your Flink; Thalweg's README lists the versions.",
                    String.join(", ", FlinkLine.VERSIONS), version);
        }
    }
}
