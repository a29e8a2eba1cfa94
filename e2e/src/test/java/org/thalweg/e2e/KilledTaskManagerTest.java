package org.thalweg.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.thalweg.e2e.Patience.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code kill -9} at random moments. Replay the choices with {@code -Dseed=...}. */
class KilledTaskManagerTest {
    private static final long SEED = Long.getLong("seed", 1);

    @Test
    void twoKillsLeaveExactOutputAndNoFiles() throws Exception {
        killTaskManagers(2);
    }

    @Test
    @Tag("soak")
    void twentyKillsLeaveExactOutputAndNoFiles() throws Exception {
        killTaskManagers(20);
    }

    private static void killTaskManagers(int kills) throws Exception {
        Installation flink = Installation.withThalweg("killed").recoverQuickly();
        Path local = flink.home.resolve("local-state");
        Path remote = flink.home.resolve("remote-state");
        // The state is several times the quota, so a killed attempt leaves files in both places.
        flink.set("state.backend.thalweg.local.dirs", local)
                .set("state.backend.thalweg.tiering.local-quota", "1mb")
                .set("state.backend.thalweg.tiering.remote-dir", remote.toUri());

        try (Cluster cluster = Cluster.start(flink, 2, List.of())) {
            SplittableRandom random = new SplittableRandom(SEED);
            Ledger ledger = new Ledger(cluster, new LedgerInput(2000, 2000, 2000));
            Job job = ledger.submit("--parallelism", "2");
            ledger.assertRunsOnThalweg(job);
            await("files in both places")
                    .until(
                            () ->
                                    !Folders.filesUnder(local).isEmpty()
                                            && !Folders.filesUnder(remote).isEmpty());

            for (int kill = 1; kill <= kills; kill++) {
                // Each pause starts at a deployment, so short ones end in a restore.
                Thread.sleep(random.nextInt(3000));
                long restores = job.restores();
                List<Path> filesOfAttempt = new ArrayList<>(Folders.filesUnder(local));
                filesOfAttempt.addAll(Folders.filesUnder(remote));

                cluster.killAndReplace(cluster.taskManagers().get(random.nextInt(2)));
                await("a restore after kill " + kill).until(() -> job.restores() > restores);
                await("the next deployment").until(job::isDeployed);
                if (kill == kills) {
                    ledger.awaitExactRound(job);
                    await("the removal of the killed attempt's files")
                            .untilAsserted(
                                    () -> assertThat(filesOfAttempt).noneMatch(Files::exists));
                }
            }

            job.cancel();
            await("empty folders")
                    .untilAsserted(
                            () -> {
                                assertThat(Folders.filesUnder(local)).isEmpty();
                                assertThat(Folders.filesUnder(remote)).isEmpty();
                            });
        }
    }
}
