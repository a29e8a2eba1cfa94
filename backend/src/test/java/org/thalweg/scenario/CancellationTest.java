package org.thalweg.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RunnableFuture;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.core.testutils.OneShotLatch;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointStorageLocationReference;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupsSavepointStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.util.BlockerCheckpointStreamFactory;
import org.apache.flink.runtime.util.BlockingCheckpointOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.thalweg.ThalwegKeyedStateBackend;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Coordinator;
import org.thalweg.testing.Folders;
import org.thalweg.testing.Slot;

/** A cancelled task ends although its storage hangs, and leaves no file and no memory behind. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class CancellationTest {
    private static final int KEYS = 12_000;

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final CloseableRegistry cancelables = new CloseableRegistry();
    @TempDir private Path folder;
    private Slot slot;
    private AbstractKeyedStateBackend<Integer> backend;

    @BeforeEach
    void fill() throws Exception {
        slot = slotThatRestores("eager");
        backend = slot.backend(IntSerializer.INSTANCE).open();
        States.fill(backend, States.value("state"), KEYS);
    }

    @AfterEach
    void nothingIsLeft() throws Exception {
        threads.shutdownNow();
        slot.close();
    }

    @ParameterizedTest
    @EnumSource(Snapshot.class)
    void duringARestore(Snapshot form) throws Exception {
        List<KeyedStateHandle> snapshot = form.take(backend, folder);
        slot.dispose(backend);
        CountDownLatch stalled = new CountDownLatch(1);
        List<KeyedStateHandle> hanging = List.of(stall(snapshot.get(0), stalled));
        Future<?> restore =
                threads.submit(
                        () ->
                                slot.backend(IntSerializer.INSTANCE)
                                        .restoring(hanging)
                                        .cancelledBy(cancelables)
                                        .open());
        stalled.await();

        cancelables.close();

        assertThatThrownBy(restore::get).isInstanceOf(ExecutionException.class);
        assertThat(Folders.files(slot.localFolder())).isEmpty();
        States.assertFilled(
                slot.backend(IntSerializer.INSTANCE).restoring(snapshot).open(),
                States.value("state"),
                KEYS);
    }

    @Test
    void ofAReadThatWaitsForALazyRestore() throws Exception {
        KeyedStateHandle checkpoint = Snapshot.CHECKPOINT.take(backend, folder).get(0);
        CountDownLatch stalled = new CountDownLatch(1);
        try (Slot lazy = slotThatRestores("lazy")) {
            AbstractKeyedStateBackend<Integer> restored =
                    lazy.backend(IntSerializer.INSTANCE)
                            .restoring(List.of(stall(checkpoint, stalled)))
                            .open();
            Future<?> task =
                    threads.submit(
                            () -> {
                                States.assertFilled(restored, States.value("state"), KEYS);
                                return null;
                            });
            stalled.await();

            restored.close();

            assertThatThrownBy(task::get).hasCauseInstanceOf(CancellationException.class);
            lazy.dispose(restored);
            assertThat(Folders.files(lazy.localFolder())).isEmpty();
        }
    }

    @ParameterizedTest
    @EnumSource(Snapshot.class)
    void ofASnapshotAloneLeavesTheBackendWorking(Snapshot form) throws Exception {
        StalledUpload upload = new StalledUpload(form);

        upload.result.cancel(true);

        upload.awaitEnd();
        States.assertFilled(backend, States.value("state"), KEYS);
        List<KeyedStateHandle> next = form.take(backend, folder);
        slot.dispose(backend);
        States.assertFilled(
                slot.backend(IntSerializer.INSTANCE).restoring(next).open(),
                States.value("state"),
                KEYS);
    }

    /** The task disposes its backend without waiting for the threads that upload. */
    @ParameterizedTest
    @EnumSource(Snapshot.class)
    void ofTheTaskDuringAnUpload(Snapshot form) throws Exception {
        StalledUpload upload = new StalledUpload(form);

        backend.close();
        upload.result.cancel(true);
        slot.dispose(backend);

        upload.awaitEnd();
        assertThat(Folders.files(slot.localFolder())).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(Snapshot.class)
    void beforeTheUploadStarts(Snapshot form) throws Exception {
        Coordinator coordinator = new Coordinator(folder);
        coordinator.trigger(form.type, List.of(backend)).abort();
        slot.dispose(backend);

        assertThat(Folders.files(slot.localFolder())).isEmpty();
        assertThat(Folders.files(coordinator.checkpointFolder())).isEmpty();
    }

    /**
     * Flink drops a savepoint's resources unreleased if the task's registry has just been closed.
     */
    @Test
    void aSavepointThatIsNeverReleasedLeavesNoMemoryBehind() throws Exception {
        var neighbour = (ThalwegKeyedStateBackend<?>) slot.backend(IntSerializer.INSTANCE).open();
        backend.savepoint().getSnapshotResources().createKVStateIterator().close();

        slot.dispose(backend);

        assertThat(neighbour.budget().usage())
                .containsEntry("filters", 0L)
                .containsEntry("segments", 0L);
    }

    @Test
    void ofATaskThatWritesFasterThanTheDisk() throws Exception {
        CountDownLatch busy = new CountDownLatch(2);
        Future<?> task =
                threads.submit(
                        () -> {
                            while (true) {
                                States.fill(backend, States.value("state"), KEYS);
                                busy.countDown();
                            }
                        });
        busy.await();

        backend.close();

        assertThatThrownBy(task::get).hasCauseInstanceOf(CancellationException.class);
        slot.dispose(backend);
        assertThat(Folders.files(slot.localFolder())).isEmpty();
    }

    private Slot slotThatRestores(String mode) throws IOException {
        return new Slot(
                Backend.THALWEG,
                folder,
                8,
                Configuration.fromMap(Map.of("state.backend.thalweg.restore.mode", mode)));
    }

    private static KeyedStateHandle stall(KeyedStateHandle handle, CountDownLatch stalled) {
        if (handle instanceof KeyGroupsSavepointStateHandle canonical) {
            return new KeyGroupsSavepointStateHandle(
                    canonical.getGroupRangeOffsets(),
                    new StalledHandle(canonical.getDelegateStateHandle(), stalled));
        }
        IncrementalRemoteKeyedStateHandle files = (IncrementalRemoteKeyedStateHandle) handle;
        return new IncrementalRemoteKeyedStateHandle(
                files.getBackendIdentifier(),
                files.getKeyGroupRange(),
                files.getCheckpointId(),
                stall(files.getSharedState(), stalled),
                stall(files.getPrivateState(), stalled),
                files.getMetaDataStateHandle());
    }

    private static List<HandleAndLocalPath> stall(
            List<HandleAndLocalPath> files, CountDownLatch stalled) {
        return files.stream()
                .map(
                        file ->
                                HandleAndLocalPath.of(
                                        new StalledHandle(file.getHandle(), stalled),
                                        file.getLocalPath()))
                .toList();
    }

    /** A snapshot whose asynchronous part hangs in a write. */
    private final class StalledUpload {
        private final BlockerCheckpointStreamFactory streams =
                new BlockerCheckpointStreamFactory(64 << 20);
        private final RunnableFuture<SnapshotResult<KeyedStateHandle>> result;
        private final Future<?> thread;

        StalledUpload(Snapshot form) throws Exception {
            streams.setWaiterLatch(new OneShotLatch());
            streams.setBlockerLatch(new OneShotLatch());
            streams.setAfterNumberInvocations(form == Snapshot.CANONICAL_SAVEPOINT ? 10_000 : 1);
            result =
                    Coordinator.start(
                            backend,
                            0,
                            streams,
                            new CheckpointOptions(
                                    form.type, CheckpointStorageLocationReference.getDefault()));
            thread = threads.submit(result);
            streams.getWaiterLatch().await();
        }

        void awaitEnd() throws Exception {
            thread.get();
            assertThatThrownBy(result::get).isInstanceOf(CancellationException.class);
            assertThat(streams.getAllCreatedStreams())
                    .allMatch(BlockingCheckpointOutputStream::isClosed);
        }
    }
}
