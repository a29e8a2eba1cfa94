package org.thalweg.contract;

import java.nio.file.Path;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.CheckpointStorage;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.storage.FileSystemCheckpointStorage;
import org.apache.flink.runtime.state.storage.JobManagerCheckpointStorage;
import org.thalweg.testing.Backend;

/** The ways of checkpointing under which Flink's suites run. */
enum Checkpoints {
    INCREMENTAL_IN_MEMORY,
    FULL_IN_FILES;

    StateBackend backend() {
        return Backend.THALWEG.load(
                new Configuration()
                        .set(
                                CheckpointingOptions.INCREMENTAL_CHECKPOINTS,
                                this == INCREMENTAL_IN_MEMORY));
    }

    CheckpointStorage storage(Path folder) {
        return this == INCREMENTAL_IN_MEMORY
                ? new JobManagerCheckpointStorage()
                : new FileSystemCheckpointStorage(folder.toUri(), 0);
    }
}
