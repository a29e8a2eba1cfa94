package org.thalweg.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocalFolderTest {
    @TempDir Path root;

    @Test
    void removesWhatADeadProcessLeftAndNothingElse() throws IOException {
        Path abandoned = abandonIn(root);
        Path foreign = Files.createDirectories(root.resolve("job_1_op_rocksdb"));
        try (LocalFolder neighbour = LocalFolder.claim(List.of(root), "neighbour")) {
            // Twice, because testing a lock must not release it.
            LocalFolder.removeAbandoned(root);
            LocalFolder.removeAbandoned(root);

            assertThat(abandoned).doesNotExist();
            assertThat(root.toFile().listFiles())
                    .containsExactlyInAnyOrder(foreign.toFile(), neighbour.scratch().toFile());
        }
        assertThat(root.toFile().listFiles()).containsExactly(foreign.toFile());
    }

    @Test
    void removesWhatATaskManagerWithAnotherIdLeft() throws IOException {
        Path abandoned = abandonIn(root.resolve("tm_killed/tmp"));
        Path elsewhere = abandonIn(root.resolve("other/tmp"));
        try (LocalFolder live = LocalFolder.claim(List.of(root.resolve("tm_live/tmp")), "live")) {
            LocalFolder.removeAbandonedBeside(root.resolve("tm_new/tmp"));

            assertThat(abandoned).doesNotExist();
            assertThat(elsewhere).exists();
            assertThat(live.scratch()).exists();
        }
    }

    @Test
    void anOperatorsNameStaysOneShortFileName() throws IOException {
        try (LocalFolder folder = LocalFolder.claim(List.of(root), "../../é/\0:,".repeat(100))) {
            assertThat(folder.scratch()).isDirectory().hasParentRaw(root);
        }
    }

    @Test
    void passesOverAFolderThatDoesNotWork() throws IOException {
        Path broken = Files.createFile(root.resolve("a-file"));
        Path sound = root.resolve("sound");
        for (int attempt = 0; attempt < 20; attempt++) {
            try (LocalFolder folder = LocalFolder.claim(List.of(broken, sound), "operator")) {
                assertThat(folder.scratch()).hasParentRaw(sound);
            }
        }
        assertThatThrownBy(() -> LocalFolder.claim(List.of(broken), "operator"))
                .isInstanceOf(IOException.class)
                .hasMessageContaining(broken.toString());
    }

    private static Path abandonIn(Path parent) throws IOException {
        Path folder = parent.resolve("thalweg-store-crashed");
        Files.writeString(Files.createDirectories(folder.resolve("files")).resolve("run"), "run");
        Files.createFile(folder.resolve(FolderLock.FILE_NAME));
        return folder;
    }
}
