package org.thalweg.remote;

import static org.apache.flink.core.execution.SavepointFormatType.CANONICAL;
import static org.apache.flink.core.execution.SavepointFormatType.NATIVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.thalweg.testing.Backend;
import org.thalweg.testing.FlakyFileSystem;
import org.thalweg.testing.Folders;
import org.thalweg.testing.Population;
import org.thalweg.testing.Slot;
import org.thalweg.testing.SubtasksTestBase;

class TieringTest extends SubtasksTestBase {
    private Path remote;
    private String[] noRoomOnDisk;

    @BeforeEach
    void reserveMoreThanTheDisk() {
        remote = temp.resolve("remote");
        noRoomOnDisk =
                new String[] {
                    "execution.checkpointing.dir",
                    FlakyFileSystem.uri(remote).toString(),
                    OPTION + "tiering.reserve",
                    "1000 tb"
                };
    }

    @Test
    void withAReserveLargerThanTheDiskAllStateIsRemoteUntilTheStoreIsDisposed() throws Exception {
        Slot slot = slot(Backend.THALWEG, noRoomOnDisk);
        var subtasks = Population.subtasks(slot, 2, List.of());
        faults.maxBytesPerRead = 100;
        for (int round = 0; round < 12; round++) {
            population.change(subtasks, 500);
            savepoint(round % 2 == 0 ? NATIVE : CANONICAL, subtasks);
        }
        await(() -> counter(subtasks, "local_bytes") == 0);

        assertThat(counter(subtasks, "remote_bytes")).isPositive();
        assertThat(Folders.files(remote)).isNotEmpty();
        population.assertHeldBy(subtasks);
        List<KeyedStateHandle> checkpoint = checkpoint(subtasks);

        for (AbstractKeyedStateBackend<String> subtask : subtasks) {
            slot.dispose(subtask);
        }
        assertThat(remote.resolve("thalweg")).isEmptyDirectory();
        assertThat(faults.stillOpen).hasValue(0);
        population.assertHeldBy(start(3, checkpoint, noRoomOnDisk));
    }

    @Test
    void theRemoteFolderIsNotCreatedUntilItIsNeeded() throws Exception {
        var subtasks =
                start(
                        1,
                        List.of(),
                        "execution.checkpointing.dir",
                        remote.toUri().toString(),
                        OPTION + "tiering.reserve",
                        "1 mb");
        population.change(subtasks, 1000);
        checkpoint(subtasks);

        assertThat(remote).doesNotExist();
    }

    @Test
    void withNoRemoteFolderTheJobRunsLocally() throws Exception {
        var subtasks = start(1, List.of(), OPTION + "tiering.reserve", "1000 tb");
        population.change(subtasks, 1000);
        savepoint(NATIVE, subtasks);

        assertThat(counter(subtasks, "local_bytes")).isPositive();
        population.assertHeldBy(subtasks);
    }

    @Test
    void aDroppedConnectionIsRetriedAndAnOutageFailsOneCheckpoint() throws Exception {
        var subtasks = start(1, List.of(), noRoomOnDisk);
        population.change(subtasks, 3000);
        savepoint(NATIVE, subtasks);
        await(() -> counter(subtasks, "local_bytes") == 0);

        faults.droppedConnections.set(2);
        population.assertHeldBy(start(1, savepoint(CANONICAL, subtasks)));
        assertThat(faults.droppedConnections).hasValue(0);

        faults.droppedConnections.set(Integer.MAX_VALUE);
        assertThatThrownBy(() -> checkpoint(subtasks))
                .hasMessageContaining(remote.toString())
                .hasMessageContaining("connection reset");

        faults.droppedConnections.set(0);
        population.assertHeldBy(start(1, checkpoint(subtasks)));
    }
}
