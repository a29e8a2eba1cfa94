package org.thalweg.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The native library on clusters that make it hard to load. */
class LoadingTest {
    private static final String SETTING = "state.backend.thalweg.native-library-dir";

    @Test
    void twoJobsThatEachCarryTheJarShareATaskManager() throws Exception {
        Installation flink =
                Installation.stock("jar-in-job")
                        .set("state.backend.type", "thalweg")
                        .set("taskmanager.numberOfTaskSlots", 2);
        Path jar = FatJar.writeTo(flink.home);

        try (Cluster cluster = Cluster.start(flink)) {
            Ledger first = new Ledger(cluster, new LedgerInput(200, 100, 1000));
            Ledger second = new Ledger(cluster);
            Job firstJob = first.submit(jar);
            Job secondJob = second.submit(jar);
            first.assertRunsOnThalweg(firstJob);

            firstJob.cancel();

            second.assertRunsOnThalweg(secondJob);
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void withReadOnlyAndNoexecFoldersTheMessageSaysWhatToSet() throws Exception {
        Installation flink = Installation.withThalweg("noexec");
        Path noexec = Files.createDirectory(flink.home.resolve("noexec"));
        flink.set("io.tmp.dirs", noexec).set("web.tmpdir", noexec);

        try (Cluster cluster = Cluster.start(flink, 1, withMounts(noexec))) {
            Job refused = new Ledger(cluster).submit("-Drestart-strategy.type=none");
            refused.awaitEnd("FAILED");
            assertThat(refused.failures().get(0)).contains("noexec", SETTING);

            Ledger ledger = new Ledger(cluster);
            ledger.assertRunsOnThalweg(
                    ledger.submit("-D" + SETTING + "=" + flink.home.resolve("library")));
        }
    }

    /** Mounts that only the cluster sees; "tmp" is the JVMs' own temporary folder. */
    private static List<String> withMounts(Path noexec) {
        return List.of(
                "unshare",
                "--map-root-user",
                "--mount",
                "sh",
                "-c",
                "mount -t tmpfs -o ro none tmp && mount -t tmpfs -o noexec none \"$0\" && exec \"$1\"",
                noexec.toString());
    }
}
