package org.thalweg.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.jobgraph.JobVertexID;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.IncrementalLocalKeyedStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.LocalRecoveryConfig;
import org.apache.flink.runtime.state.LocalSnapshotDirectoryProviderImpl;
import org.apache.flink.runtime.state.TestTaskStateManager;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Test;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Coordinator.Pending;
import org.thalweg.testing.Folders;
import org.thalweg.testing.Population;
import org.thalweg.testing.Slot;
import org.thalweg.testing.SubtasksTestBase;

class LocalRecoveryTest extends SubtasksTestBase {
    @Test
    void restoresWithoutReadingCheckpointStorageAndGoesOnIncrementally() throws Exception {
        assertRecoversFrom(temp.resolve("backup"));
    }

    @Test
    void worksByCopyingWhereHardLinksCannotReach() throws Exception {
        Path memory = Path.of("/dev/shm");
        assumeTrue(
                Files.isWritable(memory)
                        && !Files.getFileStore(memory).equals(Files.getFileStore(temp)),
                "needs a second file system");
        Path backup = Files.createTempDirectory(memory, "thalweg-test-");
        try {
            assertRecoversFrom(backup);
        } finally {
            FileUtils.deleteDirectory(backup.toFile());
        }
    }

    @Test
    void aDamagedBackupFailsCleanlySoThatFlinkTriesTheCheckpoint() throws Exception {
        var local = (IncrementalLocalKeyedStateHandle) backUp(temp.resolve("backup"));
        Path file =
                local.getDirectoryStateHandle()
                        .getDirectory()
                        .resolve(local.getSharedStateHandles().get(0).getLocalPath());
        flipBit(file, Files.size(file) / 2);
        Slot slot = slot(Backend.THALWEG);

        assertThatThrownBy(() -> Population.subtasks(slot, 1, List.of(local)))
                .hasMessageContainingAll(file.getFileName().toString(), "damaged");

        assertThat(Folders.files(slot.localFolder())).isEmpty();
        population.assertHeldBy(Population.subtasks(slot, 1, coordinator.latest()));
    }

    @Test
    void aCheckpointGoesOnWhenItsBackupCannotBeWritten() throws Exception {
        Path backup = temp.resolve("backup");
        var subtasks = List.of(subtask(backup));
        FileUtils.deleteDirectory(backup.toFile());
        Files.createFile(backup);
        population.change(subtasks, 1000);

        Pending pending = coordinator.trigger(CheckpointType.CHECKPOINT, subtasks);

        assertThat(pending.upload().get(0).getTaskLocalSnapshot()).isNull();
        population.assertHeldBy(start(1, pending.acknowledge()));
    }

    private void assertRecoversFrom(Path backup) throws Exception {
        KeyedStateHandle local = backUp(backup);
        faults.opened.set(0);

        var subtasks = start(1, List.of(local));
        local.discardState();

        assertThat(Folders.files(backup)).isEmpty();
        population.assertHeldBy(subtasks);
        assertThat(faults.opened).hasValue(0);
        KeyedStateHandle next = checkpoint(subtasks).get(0);
        assertThat(next.getCheckpointedSize()).isLessThan(next.getStateSize() / 10);
        population.assertHeldBy(start(1, List.of(next)));
    }

    /** The backup of a second checkpoint, so that it has reused files as well as new ones. */
    private KeyedStateHandle backUp(Path backup) throws Exception {
        var subtasks = List.of(subtask(backup));
        KeyedStateHandle local = null;
        for (int round = 0; round < 2; round++) {
            if (local != null) {
                local.discardState();
            }
            population.change(subtasks, 1500);
            Pending pending = coordinator.trigger(CheckpointType.CHECKPOINT, subtasks);
            pending.complete();
            pending.notifyCompleted();
            local = pending.upload().get(0).getTaskLocalSnapshot();
        }
        subtasks.get(0).dispose();
        return local;
    }

    private AbstractKeyedStateBackend<String> subtask(Path backup) throws Exception {
        LocalRecoveryConfig config =
                LocalRecoveryConfig.backupAndRecoveryEnabled(
                        new LocalSnapshotDirectoryProviderImpl(
                                backup.toFile(), new JobID(), new JobVertexID(), 0));
        return slot(Backend.THALWEG)
                .backend(StringSerializer.INSTANCE)
                .environment(task -> task.setTaskStateManager(new TestTaskStateManager(config)))
                .open();
    }
}
