package org.thalweg.contract;

import java.nio.file.Path;
import java.util.List;
import org.apache.flink.runtime.state.CheckpointStorage;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackendMigrationTestBase;
import org.apache.flink.testutils.junit.extensions.parameterized.Parameter;
import org.apache.flink.testutils.junit.extensions.parameterized.ParameterizedTestExtension;
import org.apache.flink.testutils.junit.extensions.parameterized.Parameters;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Flink's suite for serializers that change across a restore. */
@ExtendWith(ParameterizedTestExtension.class)
class ThalwegMigrationTest extends StateBackendMigrationTestBase<StateBackend> {
    @TempDir private Path folder;

    @Parameter public Checkpoints checkpoints;

    @Parameters(name = "{0}")
    public static List<Checkpoints> modes() {
        return List.of(Checkpoints.values());
    }

    @Override
    protected StateBackend getStateBackend() {
        return checkpoints.backend();
    }

    @Override
    protected CheckpointStorage getCheckpointStorage() {
        return checkpoints.storage(folder);
    }
}
