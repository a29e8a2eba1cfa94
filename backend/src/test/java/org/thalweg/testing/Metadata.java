package org.thalweg.testing;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.state.KeyedStateHandle;

/** Reads and writes the {@code _metadata} of a checkpoint or savepoint. */
public final class Metadata {
    private Metadata() {}

    /** Describes one operator, with a handle for each of its subtasks. */
    public static void write(List<KeyedStateHandle> subtasks, Path snapshot) throws IOException {
        OperatorState operator =
                OperatorStates.create(new OperatorID(1, 1), subtasks.size(), Slot.KEY_GROUPS);
        for (int index = 0; index < subtasks.size(); index++) {
            operator.putState(
                    index,
                    OperatorSubtaskState.builder()
                            .setManagedKeyedState(subtasks.get(index))
                            .build());
        }
        try (OutputStream out = Files.newOutputStream(snapshot.resolve("_metadata"))) {
            Checkpoints.storeCheckpointMetadata(
                    new CheckpointMetadata(1, List.of(operator), List.of()), out);
        }
    }

    public static List<KeyedStateHandle> keyedHandles(Path snapshot) throws IOException {
        try (var in = new DataInputStream(Files.newInputStream(snapshot.resolve("_metadata")))) {
            return Checkpoints.loadCheckpointMetadata(
                            in, Metadata.class.getClassLoader(), snapshot.toUri().toString())
                    .getOperatorStates()
                    .stream()
                    .flatMap(operator -> operator.getStates().stream())
                    .flatMap(subtask -> subtask.getManagedKeyedState().stream())
                    .toList();
        }
    }
}
