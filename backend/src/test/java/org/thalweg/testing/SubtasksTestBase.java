package org.thalweg.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.checkpoint.SnapshotType;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.thalweg.ThalwegKeyedStateBackend;

/** For tests that take an operator's subtasks through snapshots, on storage that can fail. */
@Timeout(120)
public abstract class SubtasksTestBase {
    protected static final String OPTION = "state.backend.thalweg.";

    @TempDir protected Path temp;

    protected final Population population = new Population(1);
    protected FlakyFileSystem.Faults faults;
    protected Coordinator coordinator;

    private final List<Slot> slots = new ArrayList<>();

    @BeforeEach
    void startCoordinator() throws IOException {
        faults = FlakyFileSystem.reset();
        coordinator = new Coordinator(temp, FlakyFileSystem::uri);
    }

    @AfterEach
    void closeSlots() throws Exception {
        FlakyFileSystem.reset();
        for (Slot slot : slots) {
            slot.close();
        }
    }

    /** A new slot, with settings given as key, value, key, value. */
    protected Slot slot(Backend backend, String... settings) throws IOException {
        Configuration configuration = new Configuration();
        for (int i = 0; i < settings.length; i += 2) {
            configuration.setString(settings[i], settings[i + 1]);
        }
        slots.add(new Slot(backend, temp, 64, configuration));
        return slots.get(slots.size() - 1);
    }

    /** The subtasks of an operator on Thalweg, in a new slot. */
    protected List<AbstractKeyedStateBackend<String>> start(
            int parallelism, List<KeyedStateHandle> restoring, String... settings)
            throws Exception {
        return Population.subtasks(slot(Backend.THALWEG, settings), parallelism, restoring);
    }

    protected List<KeyedStateHandle> checkpoint(
            List<? extends AbstractKeyedStateBackend<?>> subtasks) throws Exception {
        return checkpoint(CheckpointType.CHECKPOINT, subtasks);
    }

    protected List<KeyedStateHandle> checkpoint(
            SnapshotType type, List<? extends AbstractKeyedStateBackend<?>> subtasks)
            throws Exception {
        Coordinator.Pending pending = coordinator.trigger(type, subtasks);
        pending.complete();
        pending.notifyCompleted();
        return coordinator.latest();
    }

    protected List<KeyedStateHandle> savepoint(
            SavepointFormatType format, List<? extends AbstractKeyedStateBackend<?>> subtasks)
            throws Exception {
        return coordinator.trigger(SavepointType.savepoint(format), subtasks).acknowledge();
    }

    protected static long counter(
            List<? extends AbstractKeyedStateBackend<?>> subtasks, String name) {
        return subtasks.stream()
                .mapToLong(
                        each -> ((ThalwegKeyedStateBackend<?>) each).store().counters().get(name))
                .sum();
    }

    protected static Path file(StreamStateHandle handle) {
        return Paths.get(((FileStateHandle) handle).getFilePath().getPath());
    }

    /** Puts a damaged file in the place of the sound one, so that its hard links stay sound. */
    protected static void flipBit(Path file, long offset) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        bytes[(int) offset] ^= 4;
        Files.delete(file);
        Files.write(file, bytes);
    }

    /** Waits for background work; the test's timeout catches a hang. */
    protected static void await(Callable<Boolean> condition) throws Exception {
        while (!condition.call()) {
            Thread.sleep(5);
        }
    }
}
