package org.thalweg.restore;

import static org.apache.flink.core.execution.SavepointFormatType.CANONICAL;
import static org.apache.flink.core.execution.SavepointFormatType.NATIVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Coordinator;
import org.thalweg.testing.Folders;
import org.thalweg.testing.Population;
import org.thalweg.testing.Slot;
import org.thalweg.testing.SubtasksTestBase;

class AdoptionTest extends SubtasksTestBase {
    @ParameterizedTest
    @CsvSource({
        "ROCKSDB, incremental, 2, 3",
        "ROCKSDB, full, 3, 1",
        "ROCKSDB, savepoint, 2, 2",
        "HEAP, full, 2, 3",
        "HEAP, savepoint, 3, 1"
    })
    void takesOverAnotherBackendsSnapshotAndLeavesItAsItWas(
            Backend origin, String kind, int before, int after) throws Exception {
        String incremental = String.valueOf(kind.equals("incremental"));
        Slot slot = slot(origin, "execution.checkpointing.incremental", incremental);
        var subtasks = Population.subtasks(slot, before, List.of());
        population.change(subtasks, 2000);
        checkpoint(subtasks);
        population.change(subtasks, 2000);
        var source = kind.equals("savepoint") ? savepoint(NATIVE, subtasks) : checkpoint(subtasks);
        Path sourceFolder = coordinator.checkpointFolder().getParent();
        Map<Path, ByteBuffer> sourceFiles = contents(sourceFolder);
        coordinator = new Coordinator(temp);

        Slot thalweg = slot(Backend.THALWEG);
        var adopted = Population.subtasks(thalweg, after, source);
        population.assertHeldBy(adopted);
        List<KeyedStateHandle> own = checkpoint(adopted);

        assertThat(contents(sourceFolder)).isEqualTo(sourceFiles);
        assertThat(Folders.files(thalweg.localFolder()))
                .noneMatch(file -> file.toString().endsWith(".sst"));
        assertThat(faults.stillOpen).hasValue(0);
        FileUtils.deleteDirectory(sourceFolder.toFile());
        population.assertHeldBy(start(2, own));
    }

    @Test
    void readsTheCanonicalLayoutBehindAPlainHandle() throws Exception {
        var subtasks = Population.subtasks(slot(Backend.ROCKSDB), 1, List.of());
        population.change(subtasks, 2000);
        var savepoint = (KeyGroupsStateHandle) savepoint(CANONICAL, subtasks).get(0);
        KeyedStateHandle plain =
                new KeyGroupsStateHandle(
                        savepoint.getGroupRangeOffsets(), savepoint.getDelegateStateHandle());

        population.assertHeldBy(start(5, List.of(plain)));
    }

    @Test
    void aCheckpointThatRocksDbCannotOpenIsRefusedWithTheWayForward() throws Exception {
        var subtasks = Population.subtasks(slot(Backend.ROCKSDB), 1, List.of());
        population.change(subtasks, 2000);
        var handle = (IncrementalRemoteKeyedStateHandle) checkpoint(subtasks).get(0);
        Path lost = file(handle.getSharedState().get(0).getHandle());
        Files.delete(lost);
        Slot slot = slot(Backend.THALWEG);

        assertThatThrownBy(() -> Population.subtasks(slot, 1, List.of(handle)))
                .hasStackTraceContaining("take a canonical savepoint")
                .hasStackTraceContaining(lost.toString());
        assertThat(Folders.files(slot.localFolder())).isEmpty();
    }

    private static Map<Path, ByteBuffer> contents(Path folder) throws IOException {
        Map<Path, ByteBuffer> contents = new HashMap<>();
        for (Path file : Folders.files(folder)) {
            contents.put(file, ByteBuffer.wrap(Files.readAllBytes(file)));
        }
        return contents;
    }
}
