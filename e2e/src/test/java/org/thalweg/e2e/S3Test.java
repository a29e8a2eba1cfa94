package org.thalweg.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.thalweg.e2e.Patience.await;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** State beyond the local disk, through Flink's S3 plugin and a real S3 server. */
@Tag("s3")
class S3Test {
    private static final int QUOTA_BYTES = 4 << 20;
    private static final int PAYLOAD_BYTES = 128 << 10;
    private static final LedgerInput INPUT =
            new LedgerInput(
                    5 * QUOTA_BYTES / PAYLOAD_BYTES,
                    PAYLOAD_BYTES,
                    60,
                    LedgerInput.Pace.PER_CHECKPOINT);
    private static final String CHECKPOINTS = S3Server.BUCKET + "/checkpoints";

    @Test
    void stateFiveTimesTheQuotaSurvivesAKillAndALazyRescale() throws Exception {
        Installation flink = Installation.withThalweg("s3").recoverQuickly();
        Path local = flink.home.resolve("local-state");
        flink.set("taskmanager.numberOfTaskSlots", 2)
                .set("state.backend.thalweg.local.dirs", local)
                .set("state.backend.thalweg.tiering.local-quota", QUOTA_BYTES)
                .set("state.backend.gemini.file.cache.download.type", "LazyDownloadOnRestore")
                // Too little to hold the state, so that reads reach the server.
                .set("state.backend.thalweg.memory.fixed-per-slot", "8mb");

        try (S3Server s3 = new S3Server(flink.home.resolve("s3-server"))) {
            s3.connect(flink);
            try (Cluster cluster = Cluster.start(flink)) {
                Ledger ledger = new Ledger(cluster, INPUT);
                Job first = submit(ledger);
                ledger.assertRunsOnThalweg(first);
                await("most of the state to be remote")
                        .until(() -> first.metric("thalweg.remote_bytes") >= 3 * QUOTA_BYTES);
                await("local files within the quota")
                        .until(() -> Folders.bytesUnder(local) <= QUOTA_BYTES);

                cluster.killAndReplace(cluster.taskManagers().get(0));
                Set<String> abandoned = flinksOwn(s3.objects().keySet());
                await("a restore").until(() -> first.restores() > 0);
                ledger.awaitExactRound(first);
                first.cancel();

                Job rescaled =
                        submit(
                                ledger,
                                "--fromSavepoint",
                                first.latestCheckpoint(),
                                "--claimMode",
                                "CLAIM",
                                "--parallelism",
                                "2");
                ledger.assertRunsOnThalweg(rescaled);
                rescaled.cancel();

                String metadataFile = rescaled.latestCheckpoint() + "/_metadata";
                String metadata = s3.read(metadataFile);
                await("nothing but the retained checkpoint")
                        .untilAsserted(
                                () -> {
                                    Set<String> left = s3.objects().keySet();
                                    left.removeAll(abandoned);
                                    left.removeIf(object -> metadata.contains(nameOf(object)));
                                    assertThat(left).containsExactly(metadataFile);
                                    assertThat(Folders.filesUnder(local)).isEmpty();
                                });
                assertThat(
                                flink.run(
                                        List.of(
                                                "java",
                                                "-cp",
                                                "lib/*",
                                                "org.thalweg.Tool",
                                                "verify",
                                                rescaled.latestCheckpoint())))
                        .contains("No damage found");
            }
        }
    }

    private static Job submit(Ledger ledger, String... more) throws Exception {
        List<String> options = new ArrayList<>(List.of(Job.RETAIN_CHECKPOINTS));
        options.add("-Dexecution.checkpointing.dir=" + CHECKPOINTS);
        options.addAll(List.of(more));
        return ledger.submit(options.toArray(String[]::new));
    }

    /**
     * The objects in Flink's own folders. With any backend, Flink never learns of those that a
     * killed TaskManager had uploaded and not yet reported, and so never removes them.
     */
    private static Set<String> flinksOwn(Set<String> objects) {
        Set<String> own = new TreeSet<>(objects);
        own.removeIf(object -> !object.matches(CHECKPOINTS + "/\\w{32}/(shared|chk-\\d+)/[^/]+"));
        return own;
    }

    private static String nameOf(String object) {
        return object.substring(object.lastIndexOf('/') + 1);
    }
}
