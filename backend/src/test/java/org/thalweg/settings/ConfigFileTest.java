package org.thalweg.settings;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.api.io.TempDir;
import org.thalweg.ThalwegOptions.RestoreMode;

/** Other products' files, as Flink's own loader hands them over. */
class ConfigFileTest {
    @TempDir Path folder;

    private ThalwegSettings load(String sample, String fileName) throws Exception {
        try (InputStream in = getClass().getResourceAsStream("/settings/" + sample)) {
            Files.copy(in, folder.resolve(fileName));
        }
        Configuration config = GlobalConfiguration.loadConfiguration(folder.toString());
        return ThalwegSettings.from(config);
    }

    /** Flink 1.20 remembers, for the whole JVM, which kind of file it loaded last. */
    @AfterEach
    void leaveTheLegacyFormat(@TempDir Path other) throws Exception {
        Files.writeString(other.resolve("config.yaml"), "");
        GlobalConfiguration.loadConfiguration(other.toString());
    }

    static boolean flinkReadsLegacyFiles() {
        return Arrays.stream(GlobalConfiguration.class.getFields())
                .anyMatch(field -> field.getName().equals("LEGACY_FLINK_CONF_FILENAME"));
    }

    @Test
    @EnabledIf("flinkReadsLegacyFiles")
    void readsOmniStateStoresLegacyFile() throws Exception {
        assertOmniSample(load("omni-flink-conf.yaml", "flink-conf.yaml"));
    }

    @Test
    void readsOmniStateStoresNestedFile() throws Exception {
        assertOmniSample(load("omni-config.yaml", "config.yaml"));
    }

    private static void assertOmniSample(ThalwegSettings settings) {
        assertThat(settings.engineOptions())
                .isEqualTo(
                        Map.of(
                                "point_filters",
                                "true",
                                "row_filters",
                                "true",
                                "value_cache",
                                "true",
                                "value_cache_rows",
                                "5000",
                                "bypass_hit_ratio",
                                "0.2"));
        assertThat(settings.joinCache()).isTrue();
        assertThat(settings.localFolders()).containsExactly("/data/rocksdb");
        assertThat(settings.notices())
                .satisfiesExactly(
                        line ->
                                assertThat(line)
                                        .contains("prefix-extractor.length: 13' has no effect"),
                        line -> assertThat(line).contains("use-hash-memtable: true' has no effect"),
                        line -> assertThat(line).contains("use-merge: true' has no effect"),
                        line -> assertThat(line).contains("options-factory", "never loaded"),
                        line ->
                                assertThat(line)
                                        .contains("sizeLimit: 20000", "Removing it is faster"));
    }

    @Test
    void readsEveryGeminiKey() throws Exception {
        ThalwegSettings settings = load("gemini-config.yaml", "config.yaml");

        assertThat(settings.ttlMillis()).hasValue(129_600_000);
        assertThat(settings.memoryMode()).isEqualTo(MemoryMode.PER_STORE);
        assertThat(settings.memoryBytes()).isEqualTo(256 << 20);
        assertThat(settings.localFolders()).containsExactly("/disk1/state", "/disk 2/state");
        assertThat(settings.restoreMode()).isEqualTo(RestoreMode.LAZY);
        assertThat(settings.engineOptions(ZoneOffset.ofHours(8)))
                .isEqualTo(
                        Map.of(
                                "write_buffer_bytes",
                                "67108864",
                                "tiering",
                                "true",
                                "reserve_bytes",
                                "4294967296",
                                "separation",
                                "always",
                                "separation_threshold_bytes",
                                "500",
                                "tuner",
                                "forceful",
                                "bursts",
                                "1825862400000-1825869600000,1828540800000-" + Long.MAX_VALUE));
        assertThat(settings.notices()).noneMatch(line -> line.contains("unknown"));
    }
}
