package org.thalweg.testing;

import java.io.IOException;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateBackendOptions;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackendLoader;
import org.apache.flink.util.DynamicCodeLoadingException;

/** Thalweg and the backends that it is compared with, each chosen by name as a user would. */
public enum Backend {
    THALWEG("org.thalweg.ThalwegStateBackendFactory"),
    ROCKSDB("rocksdb"),
    HEAP("hashmap");

    private final String type;

    Backend(String type) {
        this.type = type;
    }

    /** A new configuration that selects this backend. */
    public Configuration configuration() {
        Configuration configuration = new Configuration();
        configuration.set(StateBackendOptions.STATE_BACKEND, type);
        if (this == ROCKSDB) {
            configuration.set(CheckpointingOptions.INCREMENTAL_CHECKPOINTS, true);
        }
        return configuration;
    }

    /** Loads this backend, with the given settings on top of {@link #configuration()}. */
    public StateBackend load(Configuration settings) {
        Configuration configuration = configuration();
        configuration.addAll(settings);
        try {
            return StateBackendLoader.loadStateBackendFromConfig(
                    configuration, Backend.class.getClassLoader(), null);
        } catch (DynamicCodeLoadingException | IOException e) {
            throw new IllegalStateException("Cannot load " + type, e);
        }
    }
}
