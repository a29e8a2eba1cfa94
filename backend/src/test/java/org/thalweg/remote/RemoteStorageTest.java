package org.thalweg.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.flink.core.fs.FileSystemSafetyNet;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.thalweg.testing.FlakyFileSystem;
import org.thalweg.testing.Folders;

class RemoteStorageTest {
    @TempDir Path temp;

    private final FlakyFileSystem.Faults faults = FlakyFileSystem.reset();

    @Test
    void readersOfOneFileKeepTheirStreams() throws IOException {
        try (RemoteStorage storage = RemoteStorage.withoutFolder()) {
            long copy = storage.register(file("file"));
            faults.maxBytesPerRead = 3;
            for (int offset = 0; offset < 100; offset += 10) {
                assertReads(storage, copy, offset);
                assertReads(storage, copy, 100 + offset);
            }
            assertThat(faults.opened).hasValue(2);

            storage.release(copy);
            assertThat(faults.stillOpen).hasValue(0);
            assertThat(temp.resolve("file")).exists();
        }
    }

    @Test
    void aDownloadHasAStreamOfItsOwnAmongScatteredReads() throws IOException {
        try (RemoteStorage storage = RemoteStorage.withoutFolder()) {
            long copy = storage.register(file("file"));
            for (int offset = 0; offset < 100; offset += 10) {
                for (int scattered = 240; scattered > 200; scattered -= 7) {
                    assertReads(storage, copy, scattered);
                }
                int seeks = faults.seeks.get();
                assertReads(storage, copy, offset);
                assertThat(faults.seeks).hasValue(seeks);
            }
            assertThat(faults.opened).hasValue(3);
        }
    }

    @Test
    void aScanDoesNotGoOnWithAStreamThatHasSoughtBackwards() throws IOException {
        try (RemoteStorage storage = RemoteStorage.withoutFolder()) {
            long copy = storage.register(file("file"));
            for (int offset : new int[] {240, 200, 100}) {
                assertReads(storage, copy, offset);
            }
            assertThat(faults.opened).hasValue(2);

            for (int offset = 110; offset < 200; offset += 10) {
                assertReads(storage, copy, offset);
            }
            assertThat(faults.opened).hasValue(3);
            assertThat(faults.stillOpen).hasValue(2);
        }
    }

    @Test
    void idleStreamsAreBoundedOverAllStores() throws IOException {
        try (RemoteStorage one = RemoteStorage.withoutFolder();
                RemoteStorage other = RemoteStorage.withoutFolder()) {
            for (int i = 0; i < 50; i++) {
                RemoteStorage storage = i % 2 == 0 ? one : other;
                assertReads(storage, storage.register(file("file" + i)), i);
            }
            assertThat(faults.stillOpen).hasValue(StreamPool.MAX_IDLE_STREAMS);
        }
        assertThat(faults.stillOpen).hasValue(0);
    }

    @Test
    void aStreamOutlivesTheSafetyNetOfTheThreadThatOpenedIt() throws IOException {
        try (RemoteStorage storage = RemoteStorage.withoutFolder()) {
            long copy = storage.register(file("file"));
            FileSystemSafetyNet.initializeSafetyNetForThread();
            try {
                assertReads(storage, copy, 0);
            } finally {
                FileSystemSafetyNet.closeSafetyNetAndGuardedResourcesForThread();
            }
            assertReads(storage, copy, 10);
            assertThat(faults.opened).hasValue(1);
        }
    }

    @Test
    void aLargeFileIsStoredInPartsThatTheReserveCanStage() throws IOException {
        byte[] piece = new byte[7_000_003];
        new Random(1).nextBytes(piece);
        try (RemoteStorage storage =
                new RemoteStorage(folder(attempt("job_op_a", 0, 1, "run", 0, 0)))) {
            long copy = storage.create("file");
            for (int i = 0; i < 10; i++) {
                storage.append(copy, piece);
            }
            storage.finish(copy);
            assertThat(Folders.files(temp))
                    .hasSize(3)
                    .allMatch(part -> part.toFile().length() <= Copy.PART_BYTES);

            for (long i = 9; i >= 0; i--) {
                ByteBuffer read = ByteBuffer.allocate(piece.length);
                storage.read(copy, i * piece.length, read);
                assertThat(Arrays.mismatch(read.array(), piece)).isEqualTo(-1);
            }
            storage.release(copy);
            assertThat(Folders.files(temp)).isEmpty();
        }
    }

    @Test
    void readingPastTheEndFails() throws IOException {
        try (RemoteStorage storage = RemoteStorage.withoutFolder()) {
            long copy = storage.register(file("file"));
            assertThatThrownBy(() -> storage.read(copy, 250, ByteBuffer.allocate(10)))
                    .hasMessageContaining("no data at byte 256");
        }
    }

    @Test
    void anAttemptRemovesOnlyTheFoldersOfThoseItReplaced() throws IOException {
        List<Attempt> replaced =
                List.of(
                        attempt("job_op_a", 0, 63, "run2", 0, 2000),
                        attempt("job_op_a", 0, 63, "run2", 1, 9000),
                        attempt("job_op_a", 43, 85, "run1", 7, 1000));
        List<Attempt> others =
                List.of(
                        attempt("job_op_a", 64, 127, "run2", 0, 2000),
                        attempt("job_op_b", 0, 63, "run2", 0, 2000),
                        attempt("other_op_a", 0, 63, "run2", 0, 2000),
                        attempt("job_op_a", 0, 63, "run2", 3, 1000),
                        attempt("job_op_a", 0, 127, "run3", 0, 4000));
        List<String> kept = new ArrayList<>(List.of("notes"));
        others.forEach(other -> kept.add(other.folderName()));
        for (String name :
                Stream.concat(kept.stream(), replaced.stream().map(Attempt::folderName)).toList()) {
            Files.createFile(Files.createDirectory(temp.resolve(name)).resolve("file"));
        }

        // Replaced as well, but still shutting down in this process.
        Attempt closing = attempt("job_op_a", 0, 63, "run2", 1, 2500);
        try (RemoteStorage neighbour = new RemoteStorage(folder(closing))) {
            neighbour.finish(neighbour.create("file"));
            RemoteFolder folder = folder(attempt("job_op_a", 0, 63, "run2", 2, 3000));
            folder.removeLeftovers();
            folder.remove();
            assertThat(temp.resolve(closing.folderName())).isNotEmptyDirectory();
        }

        assertThat(temp.toFile().list()).containsExactlyInAnyOrderElementsOf(kept);
    }

    private RemoteFolder folder(Attempt attempt) throws IOException {
        return new RemoteFolder(new org.apache.flink.core.fs.Path(temp.toUri()), attempt);
    }

    private static Attempt attempt(
            String owner, int firstGroup, int lastGroup, String run, int number, long millis) {
        return new Attempt(
                owner, KeyGroupRange.of(firstGroup, lastGroup), run, number, millis, "x");
    }

    /** Each of its bytes is its own offset. */
    private StreamStateHandle file(String name) throws IOException {
        byte[] bytes = new byte[256];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) i;
        }
        Path file = Files.write(temp.resolve(name), bytes);
        return new FileStateHandle(
                new org.apache.flink.core.fs.Path(FlakyFileSystem.uri(file)), bytes.length);
    }

    private static void assertReads(RemoteStorage storage, long copy, int offset)
            throws IOException {
        ByteBuffer read = ByteBuffer.allocate(10);
        storage.read(copy, offset, read);
        for (int i = 0; i < 10; i++) {
            assertThat(read.get(i)).isEqualTo((byte) (offset + i));
        }
    }
}
