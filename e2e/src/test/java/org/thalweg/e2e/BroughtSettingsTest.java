package org.thalweg.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The files of the backends that Thalweg replaces, with only the backend's name changed. */
class BroughtSettingsTest {
    @Test
    void omniStateStoreSampleSettingsRun() throws Exception {
        Installation flink = Installation.stock("omnistatestore");
        if (Build.FLINK_LINE.equals("1.20")) {
            runWith(flink.useLegacyConfigFile(), "omnistatestore-flink-conf.yaml");
        } else {
            runWith(flink, "omnistatestore-config.yaml");
        }
    }

    @Test
    void everyGeminiKeyRuns() throws Exception {
        runWith(Installation.stock("gemini"), "gemini-config.yaml");
    }

    private static void runWith(Installation flink, String file) throws Exception {
        Path local = flink.home.resolve("local-state");
        String settings = Files.readString(Build.resource(file));
        flink.add("lib", Build.THALWEG_JAR)
                .configure(settings.replace("LOCAL_FOLDER", local.toString()));

        try (Cluster cluster = Cluster.start(flink)) {
            Ledger ledger = new Ledger(cluster, new LedgerInput(1000, 300, 4000));
            ledger.assertRunsOnThalweg(ledger.submit());

            assertThat(Folders.filesUnder(local)).isNotEmpty();
            assertThat(cluster.taskManagerLogs().lines().filter(line -> line.contains("[THALWEG]")))
                    .anyMatch(line -> line.contains("last-payload"))
                    .noneMatch(line -> line.matches("(?i).*unknown.*"));
        }
    }
}
