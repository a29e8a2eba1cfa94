package org.thalweg;

import java.io.IOException;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.ConfigurableStateBackend;
import org.apache.flink.runtime.state.DefaultOperatorStateBackendBuilder;
import org.apache.flink.runtime.state.OperatorStateBackend;
import org.thalweg.line.StateBackendBase;
import org.thalweg.settings.MemoryMode;
import org.thalweg.settings.ThalwegSettings;

/**
 * Keeps keyed state and timers in Thalweg's native engine, and operator state on the heap as all of
 * Flink's backends do. Choose it with {@code state.backend.type: thalweg}; {@link ThalwegOptions}
 * has its settings.
 */
@PublicEvolving
public final class ThalwegStateBackend extends StateBackendBase
        implements ConfigurableStateBackend {
    private static final long serialVersionUID = 1L;

    private final ThalwegSettings settings;

    public ThalwegStateBackend() {
        this(ThalwegSettings.defaults());
    }

    private ThalwegStateBackend(ThalwegSettings settings) {
        this.settings = settings;
    }

    /** Returns a copy that takes from {@code config} whatever this backend leaves unset. */
    @Override
    public ThalwegStateBackend configure(ReadableConfig config, ClassLoader classLoader) {
        ThalwegStateBackend configured = new ThalwegStateBackend(settings.over(config));
        configured.configureTracking(config);
        return configured;
    }

    @Override
    public <K> AbstractKeyedStateBackend<K> createKeyedStateBackend(
            KeyedStateBackendParameters<K> parameters) throws IOException {
        return new ThalwegKeyedStateBackendBuilder<>(
                        parameters, settings, tracking(parameters.getMetricGroup()))
                .build();
    }

    @Override
    public OperatorStateBackend createOperatorStateBackend(
            OperatorStateBackendParameters parameters) throws Exception {
        boolean asynchronousSnapshots = true;
        return new DefaultOperatorStateBackendBuilder(
                        parameters.getEnv().getUserCodeClassLoader().asClassLoader(),
                        parameters.getEnv().getExecutionConfig(),
                        asynchronousSnapshots,
                        parameters.getStateHandles(),
                        parameters.getCancelStreamRegistry())
                .build();
    }

    @Override
    public boolean useManagedMemory() {
        return settings.memoryMode() == MemoryMode.MANAGED;
    }

    @Override
    public boolean supportsNoClaimRestoreMode() {
        return true;
    }

    @Override
    public boolean supportsSavepointFormat(SavepointFormatType format) {
        return true;
    }

    @Override
    public String toString() {
        return "ThalwegStateBackend" + settings;
    }
}
