package org.thalweg.contract;

import java.nio.file.Path;
import java.util.List;
import org.apache.flink.runtime.state.AbstractStateBackend;
import org.apache.flink.runtime.state.CheckpointStorage;
import org.apache.flink.runtime.state.ConfigurableStateBackend;
import org.apache.flink.runtime.state.StateBackendTestBase;
import org.apache.flink.testutils.junit.extensions.parameterized.Parameter;
import org.apache.flink.testutils.junit.extensions.parameterized.ParameterizedTestExtension;
import org.apache.flink.testutils.junit.extensions.parameterized.Parameters;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Flink's suite for keyed backends, in the two modes in which Flink runs it for RocksDB. */
@ExtendWith(ParameterizedTestExtension.class)
class ThalwegStateBackendTest extends StateBackendTestBase<AbstractStateBackend> {
    @TempDir private Path folder;

    @Parameter public Checkpoints checkpoints;

    @Parameters(name = "{0}")
    public static List<Checkpoints> modes() {
        return List.of(Checkpoints.values());
    }

    @Override
    protected ConfigurableStateBackend getStateBackend() {
        return (ConfigurableStateBackend) checkpoints.backend();
    }

    @Override
    protected CheckpointStorage getCheckpointStorage() {
        return checkpoints.storage(folder);
    }

    @Override
    protected boolean isSerializerPresenceRequiredOnRestore() {
        return false;
    }

    @Override
    protected boolean supportsAsynchronousSnapshots() {
        return true;
    }

    @Override
    protected boolean isSafeToReuseKVState() {
        return true;
    }
}
