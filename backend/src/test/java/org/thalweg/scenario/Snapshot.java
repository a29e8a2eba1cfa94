package org.thalweg.scenario;

import java.nio.file.Path;
import java.util.List;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.checkpoint.SnapshotType;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.thalweg.testing.Coordinator;

/** The three forms in which state outlives a backend. */
enum Snapshot {
    /** A full one, so that it needs no earlier checkpoint. */
    CHECKPOINT(CheckpointType.FULL_CHECKPOINT),
    NATIVE_SAVEPOINT(SavepointType.savepoint(SavepointFormatType.NATIVE)),
    CANONICAL_SAVEPOINT(SavepointType.savepoint(SavepointFormatType.CANONICAL));

    @SuppressWarnings("ImmutableEnumChecker") // Flink's snapshot types are immutable.
    final SnapshotType type;

    Snapshot(SnapshotType type) {
        this.type = type;
    }

    /** Stores the snapshot below the folder, where nothing deletes it. */
    List<KeyedStateHandle> take(AbstractKeyedStateBackend<?> backend, Path folder)
            throws Exception {
        return new Coordinator(folder).trigger(type, List.of(backend)).acknowledge();
    }
}
