package org.thalweg.snapshot;

import static org.apache.flink.core.execution.SavepointFormatType.NATIVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.stream.Stream;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.checkpoint.SnapshotType;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.PlaceholderStreamStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Coordinator.Pending;
import org.thalweg.testing.Folders;
import org.thalweg.testing.Population;
import org.thalweg.testing.Slot;
import org.thalweg.testing.SubtasksTestBase;

class CheckpointTest extends SubtasksTestBase {
    @Test
    void anUnchangedStoreSendsPlaceholdersAndCountsOnlyItsMetaStream() throws Exception {
        var subtasks = start(1, List.of());
        population.change(subtasks, 3000);
        KeyedStateHandle first = checkpoint(subtasks).get(0);
        assertThat(first.getCheckpointedSize()).isEqualTo(first.getStateSize());
        assertThat(Folders.bytes(coordinator.checkpointFolder())).isEqualTo(bytesInFiles(first));

        IncrementalRemoteKeyedStateHandle second = upload(CheckpointType.CHECKPOINT, subtasks);

        assertThat(second.getSharedState())
                .isNotEmpty()
                .allMatch(file -> file.getHandle() instanceof PlaceholderStreamStateHandle);
        assertThat(second.getCheckpointedSize())
                .isEqualTo(second.getMetaDataStateHandle().getStateSize());
        assertThat(second.getStateSize()).isEqualTo(first.getStateSize());
    }

    @Test
    void aRestoredStoreReusesItsFilesAfterARescaleToo() throws Exception {
        var subtasks = start(2, List.of());
        population.change(subtasks, 3000);

        subtasks = start(1, checkpoint(subtasks));

        IncrementalRemoteKeyedStateHandle next = upload(CheckpointType.CHECKPOINT, subtasks);
        assertThat(next.getCheckpointedSize()).isLessThan(next.getStateSize() / 10);
        assertThat(counter(subtasks, "writes")).isZero();
    }

    @Test
    void aFullCheckpointCopiesEverythingAndIsTheNextBase() throws Exception {
        var subtasks = start(1, List.of());
        population.change(subtasks, 3000);
        checkpoint(subtasks);

        KeyedStateHandle full = checkpoint(CheckpointType.FULL_CHECKPOINT, subtasks).get(0);
        KeyedStateHandle next = checkpoint(subtasks).get(0);

        assertThat(full.getCheckpointedSize()).isEqualTo(full.getStateSize());
        assertThat(next.getCheckpointedSize()).isLessThan(next.getStateSize() / 10);
        population.assertHeldBy(start(2, List.of(next)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"eager", "lazy"})
    void withIncrementalOffEachCheckpointStandsAlone(String mode) throws Exception {
        String[] settings = {
            "execution.checkpointing.incremental", "false", OPTION + "restore.mode", mode
        };
        var subtasks = start(2, List.of(), settings);
        for (int parallelism = 1; parallelism <= 3; parallelism++) {
            population.change(subtasks, 1000);
            checkpoint(subtasks);
            for (KeyedStateHandle handle : checkpoint(subtasks)) {
                assertThat(((IncrementalRemoteKeyedStateHandle) handle).getSharedState()).isEmpty();
                assertThat(handle.getCheckpointedSize()).isEqualTo(handle.getStateSize());
            }
            population.assertHeldBy(subtasks);
            subtasks = start(parallelism, coordinator.latest(), settings);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4})
    void everyCompletedCheckpointRestoresWhateverBecameOfTheOthers(int seed) throws Exception {
        Random random = new Random(seed);
        Slot slot = slot(Backend.THALWEG);
        Slot checker = slot(Backend.THALWEG, OPTION + "restore.mode", "eager");
        var subtasks = Population.subtasks(slot, 2, List.of());
        Population current = population;
        Population completed = current.copy();
        List<Pending> pending = new ArrayList<>();
        List<Population> contents = new ArrayList<>();
        List<Pending> unannounced = new ArrayList<>();

        for (int step = 0; step < 120; step++) {
            int action = random.nextInt(10);
            if (action < 4 && pending.size() < 3) {
                current.change(subtasks, 150);
                pending.add(coordinator.trigger(CheckpointType.CHECKPOINT, subtasks));
                contents.add(current.copy());
            } else if (action < 6 && !pending.isEmpty()) {
                int index = random.nextInt(pending.size());
                pending.get(index).complete();
                completed = contents.get(index);
                unannounced.add(pending.get(index));
                // Completing a checkpoint aborts the older ones.
                for (Pending older : pending.subList(0, index)) {
                    older.abort();
                }
                pending.subList(0, index + 1).clear();
                contents.subList(0, index + 1).clear();

                var restored = Population.subtasks(checker, 1, coordinator.latest());
                completed.assertHeldBy(restored);
                checker.dispose(restored.get(0));
            } else if (action < 8 && !pending.isEmpty()) {
                int index = random.nextInt(pending.size());
                Pending aborted = pending.remove(index);
                contents.remove(index);
                if (random.nextBoolean()) {
                    aborted.upload();
                }
                aborted.abort();
                if (random.nextBoolean()) {
                    aborted.notifyAborted();
                }
            } else if (action == 8 && !unannounced.isEmpty()) {
                unannounced.get(random.nextInt(unannounced.size())).notifyCompleted();
            } else if (action == 9 && random.nextInt(3) == 0) {
                for (Pending lost : pending) {
                    lost.abort();
                }
                List.of(pending, contents, unannounced).forEach(List::clear);
                for (AbstractKeyedStateBackend<String> subtask : subtasks) {
                    slot.dispose(subtask);
                }
                subtasks = Population.subtasks(slot, 1 + random.nextInt(3), coordinator.latest());
                current = completed.copy();
            }
        }
        current.assertHeldBy(subtasks);
    }

    @Test
    void aFailedUploadLeavesNoFileAndTheNextCheckpointWorks() throws Exception {
        var subtasks = start(1, List.of());
        for (int files = 0; files < 2; files++) {
            population.change(subtasks, 1000);
            savepoint(NATIVE, subtasks);
        }

        faults.createsLeft.set(1);
        assertThatThrownBy(() -> checkpoint(subtasks))
                .hasStackTraceContaining("the storage is unavailable");
        assertThat(Folders.files(coordinator.checkpointFolder())).isEmpty();

        faults.createsLeft.set(Integer.MAX_VALUE);
        population.assertHeldBy(start(1, checkpoint(subtasks)));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anUploadThatHangsHoldsUpNoOtherAndEndsWhenCancelled(boolean byClosing) throws Exception {
        var subtasks = start(1, List.of());
        population.change(subtasks, 3000);
        faults.hangAboveBytes = 0;
        Pending stuck = coordinator.trigger(CheckpointType.CHECKPOINT, subtasks);
        Thread uploader = new Thread(() -> assertThatThrownBy(stuck::upload));
        uploader.start();
        faults.hanging.acquire();
        faults.hangAboveBytes = Integer.MAX_VALUE;
        KeyedStateHandle other = checkpoint(subtasks).get(0);

        if (byClosing) {
            subtasks.get(0).close();
        } else {
            stuck.abort();
        }
        uploader.join();

        assertThatThrownBy(stuck::upload).isInstanceOf(CancellationException.class);
        assertThat(Folders.bytes(coordinator.checkpointFolder())).isEqualTo(bytesInFiles(other));
        population.assertHeldBy(start(1, List.of(other)));
    }

    @Test
    void aDamagedLocalFileNeverEntersACheckpoint() throws Exception {
        Slot slot = slot(Backend.THALWEG);
        var subtasks = Population.subtasks(slot, 1, List.of());
        population.change(subtasks, 3000);
        IncrementalRemoteKeyedStateHandle flushed =
                (IncrementalRemoteKeyedStateHandle) savepoint(NATIVE, subtasks).get(0);
        String id = flushed.getPrivateState().get(0).getLocalPath();
        damageInPlace(slot, id);

        assertThatThrownBy(() -> checkpoint(subtasks))
                .hasMessageContaining(id)
                .hasMessageContaining("damaged");
        assertThat(Folders.files(coordinator.checkpointFolder())).isEmpty();
    }

    @Test
    void aDamagedLocalFileIsReadFromTheCheckpoint() throws Exception {
        var subtasks = start(1, List.of());
        population.change(subtasks, 3000);
        var handle = (IncrementalRemoteKeyedStateHandle) checkpoint(subtasks).get(0);
        Slot slot = slot(Backend.THALWEG, OPTION + "restore.mode", "eager");
        subtasks = Population.subtasks(slot, 1, List.of(handle));

        damageInPlace(slot, handle.getSharedState().get(0).getLocalPath());

        population.assertHeldBy(subtasks);
        population.assertHeldBy(start(1, checkpoint(CheckpointType.FULL_CHECKPOINT, subtasks)));
    }

    private static void damageInPlace(Slot slot, String fileId) throws IOException {
        Path file =
                Folders.files(slot.localFolder()).stream()
                        .filter(path -> path.getFileName().toString().contains(fileId))
                        .findAny()
                        .orElseThrow();
        try (var damaged = new RandomAccessFile(file.toFile(), "rw")) {
            damaged.seek(damaged.length() / 3);
            damaged.writeLong(0xBAD_BAD_BADL);
        }
    }

    private IncrementalRemoteKeyedStateHandle upload(
            SnapshotType type, List<AbstractKeyedStateBackend<String>> subtasks) throws Exception {
        return (IncrementalRemoteKeyedStateHandle)
                coordinator.trigger(type, subtasks).upload().get(0).getJobManagerOwnedSnapshot();
    }

    /** Leaves out what is small enough to travel inside the handle. */
    private static long bytesInFiles(KeyedStateHandle checkpoint) {
        var handle = (IncrementalRemoteKeyedStateHandle) checkpoint;
        return Stream.concat(
                        Stream.of(handle.getMetaDataStateHandle()),
                        handle.getSharedState().stream().map(HandleAndLocalPath::getHandle))
                .filter(FileStateHandle.class::isInstance)
                .mapToLong(StreamStateHandle::getStateSize)
                .sum();
    }
}
