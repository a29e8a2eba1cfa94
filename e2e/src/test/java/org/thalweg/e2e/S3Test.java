package org.thalweg.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.thalweg.e2e.Patience.await;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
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
    private static final String REMOTE_FOLDER = CHECKPOINTS + "/thalweg/";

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

        try (S3Server s3 = new S3Server(flink);
                Cluster cluster = Cluster.start(flink)) {
            Ledger ledger = new Ledger(cluster, INPUT);
            Job first = submit(ledger);
            ManualCheckpoints.during(first, () -> ledger.awaitExactRound(first));
            assertThat(first.failures()).isEmpty();
            await("four fifths of the state to be remote")
                    .until(() -> first.metric("thalweg.remote_bytes") >= 4 * QUOTA_BYTES);
            await("reads from the server").until(() -> first.metric("thalweg.remote_reads") > 0);
            await("local files within the quota")
                    .until(() -> Folders.bytesUnder(local) <= QUOTA_BYTES);
            await("files in the remote folder, for the kill to leave behind")
                    .until(
                            () ->
                                    s3.objects().stream()
                                            .anyMatch(it -> it.startsWith(REMOTE_FOLDER)));

            cluster.killAndReplace(cluster.taskManagers().get(0));
            await("a restore").until(() -> first.restores() > 0);
            ManualCheckpoints.during(first, () -> ledger.awaitExactRound(first));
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
            ManualCheckpoints.during(rescaled, () -> ledger.awaitExactRound(rescaled));
            assertThat(rescaled.failures()).isEmpty();
            assertThat(cluster.taskManagerLogs())
                    .containsPattern("restores key groups \\[0, 63] .* lazily")
                    .containsPattern("restores key groups \\[64, 127] .* lazily");
            rescaled.cancel();

            String retained = rescaled.latestCheckpoint();
            awaitNothingBut(retained + "/_metadata", s3);
            await("no local files").until(() -> Folders.filesUnder(local).isEmpty());
            assertThat(
                            flink.run(
                                    List.of(
                                            "java",
                                            "-cp",
                                            "lib/*",
                                            "org.thalweg.Tool",
                                            "verify",
                                            retained)))
                    .contains("No damage found");
        }
    }

    private static Job submit(Ledger ledger, String... more) throws Exception {
        List<String> options = new ArrayList<>(List.of(more));
        options.add(Job.RETAIN_CHECKPOINTS);
        options.add(ManualCheckpoints.INSTEAD_OF_PERIODIC);
        options.add("-Dexecution.checkpointing.dir=" + CHECKPOINTS);
        return ledger.submit(options.toArray(String[]::new));
    }

    private static void awaitNothingBut(String metadataFile, S3Server s3) throws Exception {
        String metadata = s3.read(metadataFile);
        await("nothing but the retained checkpoint")
                .untilAsserted(
                        () -> {
                            Set<String> left = s3.objects();
                            left.removeIf(object -> metadata.contains(nameOf(object)));
                            assertThat(left).containsExactly(metadataFile);
                        });
    }

    private static String nameOf(String object) {
        return object.substring(object.lastIndexOf('/') + 1);
    }
}
