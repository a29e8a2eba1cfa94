package org.apache.flink.runtime.state.ttl;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointStorage;
import org.apache.flink.runtime.state.CheckpointStorageLocationReference;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.memory.MemCheckpointStreamFactory;
import org.apache.flink.runtime.state.storage.JobManagerCheckpointStorage;
import org.apache.flink.util.concurrent.FutureUtils;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Coordinator;

/**
 * Flink's suite for TTL through canonical savepoints, which its cases of snapshot cleanup need. It
 * is in Flink's package because {@code takeSnapshot} is package-private in Flink 1.20.
 */
class ThalwegTtlSavepointTest extends TtlStateTestBase {
    @Override
    protected StateBackendTestContext createStateBackendTestContext(TtlTimeProvider clock) {
        return new StateBackendTestContext(clock) {
            @Override
            protected CheckpointStorage createCheckpointStorage() {
                return new JobManagerCheckpointStorage();
            }

            @Override
            protected StateBackend createStateBackend() {
                return Backend.THALWEG.load(new Configuration());
            }

            @Override
            public KeyedStateHandle takeSnapshot() throws Exception {
                CheckpointOptions canonical =
                        new CheckpointOptions(
                                SavepointType.savepoint(SavepointFormatType.CANONICAL),
                                CheckpointStorageLocationReference.getDefault());
                AbstractKeyedStateBackend<String> backend = getKeyedStateBackend();
                return FutureUtils.runIfNotDoneAndGet(
                                Coordinator.start(
                                        backend,
                                        1,
                                        new MemCheckpointStreamFactory(1 << 20),
                                        canonical))
                        .getJobManagerOwnedSnapshot();
            }
        };
    }
}
