package org.thalweg.contract;

import org.apache.flink.runtime.state.CheckpointStorage;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.storage.JobManagerCheckpointStorage;
import org.apache.flink.runtime.state.ttl.StateBackendTestContext;
import org.apache.flink.runtime.state.ttl.TtlStateTestBase;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;

/** Flink's suite for TTL, over every kind of state. */
class ThalwegTtlTest extends TtlStateTestBase {
    @Override
    protected StateBackendTestContext createStateBackendTestContext(TtlTimeProvider clock) {
        return new StateBackendTestContext(clock) {
            @Override
            protected CheckpointStorage createCheckpointStorage() {
                return new JobManagerCheckpointStorage();
            }

            @Override
            protected StateBackend createStateBackend() {
                return Checkpoints.INCREMENTAL_IN_MEMORY.backend();
            }
        };
    }

    /** As with RocksDB, a checkpoint is not filtered by {@code cleanupFullSnapshot}. */
    @Override
    public boolean isSavepoint() {
        return false;
    }
}
