package org.thalweg.restore;

import static org.apache.flink.core.execution.SavepointFormatType.NATIVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.changelog.ChangelogStateBackendHandle;
import org.apache.flink.util.StateMigrationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Coordinator;
import org.thalweg.testing.FlakyFileSystem;
import org.thalweg.testing.Folders;
import org.thalweg.testing.Population;
import org.thalweg.testing.Slot;
import org.thalweg.testing.SubtasksTestBase;

class RestoreTest extends SubtasksTestBase {
    private static final String MODE = OPTION + "restore.mode";

    @ParameterizedTest
    @CsvSource({"eager, 128", "lazy, 128", "lazy, 7", "eager, 32768"})
    void rescalesUpAndDownWithoutReinsertingAnEntry(String mode, int maxParallelism)
            throws Exception {
        Slot slot = slot(Backend.THALWEG, MODE, mode);
        List<KeyedStateHandle> handles = List.of();
        for (int parallelism : new int[] {1, 2, 1, 7, 3, 4, 1}) {
            var subtasks = Population.subtasks(slot, parallelism, maxParallelism, handles);
            assertThat(counter(subtasks, "writes")).isZero();
            population.assertHeldBy(subtasks);
            population.change(subtasks, 1000);
            handles = checkpoint(subtasks);
            for (AbstractKeyedStateBackend<String> subtask : subtasks) {
                slot.dispose(subtask);
            }
        }
        assertThat(faults.stillOpen).hasValue(0);
    }

    /** As the changelog hands them over, when only one half has materialized since a rescale. */
    @ParameterizedTest
    @EnumSource(Backend.class)
    void whereHandlesOverlapTheNewerOneCounts(Backend origin) throws Exception {
        var whole = Population.subtasks(slot(origin), 1, List.of());
        population.change(whole, 3000);
        KeyedStateHandle old = savepoint(NATIVE, whole).get(0);
        var middle = start(3, List.of(old)).subList(1, 2);
        population.change(middle, 3000);
        KeyedStateHandle newer = checkpoint(middle).get(0);

        population.assertHeldBy(start(1, List.of(old, newer, old)));
    }

    @Test
    void onlyALazyRestoreEndsBeforeItsFilesArrive() throws Exception {
        var subtasks = start(1, List.of());
        population.change(subtasks, 10_000);
        List<KeyedStateHandle> savepoint = savepoint(NATIVE, subtasks);
        List<KeyedStateHandle> checkpoint = checkpoint(subtasks);

        assertThat(counter(start(1, savepoint), "restore_pending_bytes")).isZero();
        assertThat(counter(start(1, checkpoint), "restore_pending_bytes")).isZero();

        faults.hangAboveBytes = 16 * 1024;
        assertThat(counter(start(1, checkpoint, MODE, "lazy"), "restore_pending_bytes"))
                .isPositive();
    }

    @ParameterizedTest
    @CsvSource({"eager, false", "lazy, false", "lazy, true"})
    void withNoClaimTheSourceMayGoAfterTheFirstCheckpoint(String mode, boolean noRoomOnDisk)
            throws Exception {
        var subtasks = start(2, List.of());
        population.change(subtasks, 5000);
        List<KeyedStateHandle> source = checkpoint(subtasks);
        Path sourceFolder = coordinator.checkpointFolder();
        coordinator = new Coordinator(temp, FlakyFileSystem::uri);
        String[] settings = {
            MODE,
            mode,
            OPTION + "tiering.remote-dir",
            FlakyFileSystem.uri(temp.resolve("remote")).toString(),
            OPTION + "tiering.reserve",
            noRoomOnDisk ? "1000 tb" : "1 mb"
        };

        subtasks = start(3, source, settings);
        coordinator.trigger(CheckpointType.FULL_CHECKPOINT, subtasks).complete();
        // Emptied as well as deleted, since an open file outlives its name.
        for (Path file : Folders.files(sourceFolder)) {
            Files.write(file, new byte[0]);
            Files.delete(file);
        }

        population.assertHeldBy(subtasks);
        population.change(subtasks, 1000);
        population.assertHeldBy(start(1, checkpoint(subtasks), settings));
    }

    @ParameterizedTest
    @CsvSource({
        "eager, flipped",
        "eager, cut",
        "eager, missing",
        "lazy, flipped",
        "lazy, cut",
        "lazy, missing"
    })
    void aDamagedFileFailsTheTaskAndIsNamed(String mode, String damage) throws Exception {
        var subtasks = start(1, List.of());
        population.change(subtasks, 3000);
        var handle = (IncrementalRemoteKeyedStateHandle) checkpoint(subtasks).get(0);
        Path file = file(handle.getSharedState().get(0).getHandle());
        switch (damage) {
            case "flipped" -> flipBit(file, Files.size(file) / 2);
            case "cut" -> Files.write(file, Arrays.copyOf(Files.readAllBytes(file), 2000));
            default -> Files.delete(file);
        }
        Slot slot = slot(Backend.THALWEG, MODE, mode);

        assertThatThrownBy(
                        () ->
                                population.assertHeldBy(
                                        Population.subtasks(slot, 1, List.of(handle))))
                .hasStackTraceContaining(file.toString());
        if (mode.equals("eager")) {
            assertThat(Folders.files(slot.localFolder())).isEmpty();
            assertThat(faults.stillOpen).hasValue(0);
        }
    }

    @ParameterizedTest
    @EnumSource(SavepointFormatType.class)
    void aRestoreThatHangsEndsWhenCancelledAndLeavesNothing(SavepointFormatType format)
            throws Exception {
        var subtasks = start(1, List.of());
        population.change(subtasks, 10_000);
        List<KeyedStateHandle> savepoint = savepoint(format, subtasks);
        Slot slot = slot(Backend.THALWEG);
        CloseableRegistry cancellation = new CloseableRegistry();
        faults.hangAboveBytes = 16 * 1024;

        var restore =
                new FutureTask<>(
                        slot.backend(StringSerializer.INSTANCE)
                                        .restoring(savepoint)
                                        .cancelledBy(cancellation)
                                ::open);
        new Thread(restore).start();
        faults.hanging.acquire();
        cancellation.close();

        assertThatThrownBy(restore::get).isInstanceOf(ExecutionException.class);
        assertThat(Folders.files(slot.localFolder())).isEmpty();
        assertThat(faults.stillOpen).hasValue(0);
    }

    @ParameterizedTest
    @CsvSource({"THALWEG, NATIVE", "THALWEG, CANONICAL", "ROCKSDB, NATIVE", "HEAP, NATIVE"})
    void keysOfAnotherTypeAreRefused(Backend origin, SavepointFormatType format) throws Exception {
        var subtasks = Population.subtasks(slot(origin), 1, List.of());
        population.change(subtasks, 100);
        var opener =
                slot(Backend.THALWEG)
                        .backend(LongSerializer.INSTANCE)
                        .restoring(savepoint(format, subtasks));

        assertThatThrownBy(opener::open).hasRootCauseInstanceOf(StateMigrationException.class);
    }

    @Test
    void aHandleOfAnUnknownKindIsRefusedWithTheWayForward() {
        KeyedStateHandle changelog =
                new ChangelogStateBackendHandle.ChangelogStateBackendHandleImpl(
                        List.of(), List.of(), KeyGroupRange.of(0, 127), 1, 1, 0);

        assertThatThrownBy(() -> start(1, List.of(changelog)))
                .hasStackTraceContaining("Take a canonical savepoint");
    }

    @Test
    void rocksDbRefusesThalwegsCheckpointInsteadOfStartingEmpty() throws Exception {
        var subtasks = start(1, List.of());
        population.change(subtasks, 100);
        List<KeyedStateHandle> checkpoint = checkpoint(subtasks);

        assertThatThrownBy(() -> Population.subtasks(slot(Backend.ROCKSDB), 1, checkpoint))
                .hasStackTraceContaining("Incompatible version");
    }
}
