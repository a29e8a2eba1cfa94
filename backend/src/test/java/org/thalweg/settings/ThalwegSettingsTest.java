package org.thalweg.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.InstantiationUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.thalweg.ThalwegOptions;
import org.thalweg.ThalwegOptions.RestoreMode;

class ThalwegSettingsTest {
    /** Lines of "key: value", with {@code ~} for {@code state.backend.}. */
    private static Configuration config(String... lines) {
        Configuration config = new Configuration();
        for (String line : lines) {
            String[] parts = expand(line).split(": ", 2);
            config.setString(parts[0], parts[1]);
        }
        return config;
    }

    private static String expand(String line) {
        return line.replace("~", "state.backend.");
    }

    private static ThalwegSettings settings(String... lines) {
        return ThalwegSettings.from(config(lines));
    }

    @Test
    void aNewUserSetsNothing() {
        ThalwegSettings settings = ThalwegSettings.defaults();

        assertThat(settings.memoryMode()).isEqualTo(MemoryMode.MANAGED);
        assertThat(
                        List.of(
                                settings.incremental(),
                                settings.joinCache(),
                                settings.tiering(),
                                settings.metrics()))
                .containsOnly(true);
        assertThat(settings.engineOptions()).isEmpty();
        assertThat(settings.ttlMillis()).isEmpty();
        assertThat(settings.restoreMode()).isEqualTo(RestoreMode.EAGER);
        assertThat(settings.remoteFolder()).isEmpty();
        assertThat(settings.notices()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "2 GB",
                "2gb",
                "2 g",
                "2G",
                " 2 GiB ",
                "2Gi",
                "2\u00a0GB",
                "\"2 GB\"",
                "'2gb'",
                "2048m",
                "2147483648",
                "2.0 gb",
                "2 gibibytes"
            })
    void readsSizesAsTyped(String size) {
        assertThat(settings("~gemini.file.cache.preserved-space: " + size).engineOptions())
                .containsEntry("reserve_bytes", "2147483648");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
            ~gemini.file.cache.type: infinite                  | tiering            | false
            ~gemini.file.cache.type: Limited                   | tiering            | true
            ~thalweg.tiering.enabled: off                      | tiering            | false
            ~thalweg.tiering.local-quota: 1.5 kb               | local_quota_bytes  | 1536
            ~gemini.kv.separate.mode: disable                  | separation         | never
            ~gemini.kv.separate.mode: SPECIFIED_TABLE_ENABLE   | separation         | auto
            ~thalweg.separation.mode: Always                   | separation         | always
            ~gemini.auto-tune.mode: Monitoring                 | tuner              | monitoring
            ~rocksdb.falcon.l0-l1-use-lz4: true                | compression        | all
            ~rocksdb.falcon.l0-l1-use-lz4: FALSE               | compression        | compacted
            ~thalweg.compression: none                         | compression        | none
            ~rocksdb.falcon.use-partition-filter: False        | point_filters      | false
            ~rocksdb.falcon.use-range-filter: no               | row_filters        | false
            ~rocksdb.falcon.use-state-cache: false             | value_cache        | false
            ~rocksdb.falcon.state-cache-sizeLimit: 20_000      | value_cache_rows   | 20000
            ~rocksdb.falcon.state-cache-sizeLimit: 20000.0     | value_cache_rows   | 20000
            ~rocksdb.falcon.state-cache-bypass-hitRatio: -1    | bypass_hit_ratio   | -1.0
            """)
    void passesOnWhatTheUserSet(String line, String name, String value) {
        assertThat(settings(line).engineOptions()).isEqualTo(Map.of(name, value));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/a,/b",
                "/a, /b,",
                "/a:/b",
                "/a;/b",
                "[/a, '/b']",
                "file:///a,file:/b",
                "'/a', '/b'"
            })
    void readsFolderListsAsTyped(String folders) {
        assertThat(settings("~rocksdb.localdir: " + folders).localFolders())
                .containsExactly("/a", "/b");
    }

    @ParameterizedTest
    @ValueSource(strings = {"129600000", "36 h", "36h", "1.296E8", "129_600_000"})
    void readsLifetimesAsTyped(String ttl) {
        assertThat(settings("~gemini.ttl.ms: " + ttl).ttlMillis()).hasValue(129_600_000);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
            ~gemini.ttl.ms: 0                                    | -1 for none
            ~gemini.ttl.ms: -5                                   | milliseconds
            ~gemini.ttl.ms: 60.000                               | milliseconds
            ~gemini.memory.managed: maybe                        | true or false
            ~gemini.total.writebuffer.size: 128                  | at least 1 MB
            ~gemini.offheap.size: 1,5 GB                         | a size
            ~gemini.file.cache.type: NONE                        | LIMITED (true) or INFINITE
            ~gemini.file.cache.preserved-space: -2 GB            | a size
            ~gemini.file.cache.preserved-space: 99999999999 TB   | a size
            ~gemini.file.cache.download.type: later              | LazyDownloadOnRestore
            ~gemini.local.dir: hdfs://cluster/state              | absolute local paths
            ~gemini.local.dir: state                             | absolute local paths
            ~gemini.kv.separate.mode: ENABLE                     | GLOBAL_ENABLE
            ~gemini.kv.separate.value.size.threshold: 0          | at least 1 b
            ~gemini.auto-tune.mode: ON                           | DISABLED, MONITORING, ACTIVE or FORCEFUL
            ~gemini.auto-tune.burst.start.1: 2027-02-30 00:00:00 | yyyy-MM-dd HH:mm:ss
            ~gemini.auto-tune.burst.start.1: 01/02/2027 00:00    | yyyy-MM-dd HH:mm:ss
            ~gemini.auto-tune.burst.start: 2027-01-02 00:00:00   | burst.start.1
            ~gemini.auto-tune.burst.end.7: 2027-01-02 00:00:00   | gemini.auto-tune.burst.start.7
            ~gemini.savepoint.external-sort.local-storage.enabled: 2 | true or false
            ~rocksdb.falcon.prefix-extractor.length: long        | a whole number
            ~rocksdb.falcon.use-merge: ture                      | true or false
            ~rocksdb.falcon.state-cache-sizeLimit: 20,000        | a whole number
            ~rocksdb.falcon.state-cache-bypass-hitRatio: 20      | from 0 to 1
            ~rocksdb.falcon.state-cache-bypass-hitRatio: NaN     | from 0 to 1
            ~thalweg.compression: false                          | NONE, COMPACTED or ALL
            ~thalweg.tiering.remote-dir: bucket/state            | a URI
            ~thalweg.background-threads: 0                       | from 1 to 256
            ~thalweg.native-library-dir: %s                      | an absolute local path
            """)
    void refusesABadValueAsItWasTyped(String line, String allowed) {
        assertThatThrownBy(() -> settings(line))
                .isInstanceOf(IllegalConfigurationException.class)
                .hasMessageContainingAll(expand(line), allowed);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
            ~gemini.ttl.ms: 1000                                 | table.exec.state.ttl: 1 d
            ~gemini.auto-tune.burst.start.1: 2027-01-02 10:00:00 | ~gemini.auto-tune.mode: disabled
            ~gemini.auto-tune.burst.start.1: 2027-01-02 10:00:00 | ~gemini.auto-tune.burst.end.1: 2027/1/2T10:00
            """)
    void refusesAContradictionNamingBothKeys(String one, String other) {
        assertThatThrownBy(() -> settings(one, other))
                .isInstanceOf(IllegalConfigurationException.class)
                .hasMessageContainingAll(expand(one), expand(other));
    }

    @Test
    void aTtlThatIsSwitchedOffContradictsNothing() {
        assertThat(settings("~gemini.ttl.ms: 5", "table.exec.state.ttl: 0 ms").ttlMillis())
                .hasValue(5);
        assertThat(settings("~gemini.ttl.ms: -1", "table.exec.state.ttl: 1 d").ttlMillis())
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
            ~thalweg.memory.manged              | ~thalweg.memory.managed
            ~gemini.memory.manged               | ~gemini.memory.managed
            ~rocksdb.falcon.state-cache-sizelimit | ~rocksdb.falcon.state-cache-sizeLimit
            ~thalweg.kv.separate.mode           | ~gemini.kv.separate.mode
            """)
    void pointsFromAnUnknownKeyToTheNearest(String typed, String nearest) {
        assertThat(settings(typed + ": secret").notices())
                .singleElement()
                .asString()
                .contains(
                        "unknown key '" + expand(typed), "nearest known key is '" + expand(nearest))
                .doesNotContain("secret");
    }

    @Test
    void saysWhatHasNoEffect() {
        assertThat(settings("~gemini.offheap.size: 1 gb").notices())
                .singleElement()
                .asString()
                .contains("offheap.size: 1 gb' has no effect", "managed memory");
        assertThat(settings("~rocksdb.block.cache-size: 1 gb").notices())
                .singleElement()
                .asString()
                .contains("tune RocksDB", "block.cache-size");
    }

    @Test
    void thalwegsOwnKeyOverrulesAFallback() {
        ThalwegSettings settings =
                settings("~thalweg.cache.joins: true", "~rocksdb.falcon.use-opt-join: false");

        assertThat(settings.joinCache()).isTrue();
        assertThat(settings.notices())
                .singleElement()
                .asString()
                .contains("use-opt-join: false' is overruled by");
    }

    @Test
    void choosesTheMemoryModeAsRocksDbDoes() {
        String perSlot = "~rocksdb.memory.fixed-per-slot: 8 mb";
        String perTaskManager = "~rocksdb.memory.fixed-per-tm: 16 mb";
        String unmanaged = "~rocksdb.memory.managed: false";

        assertMemory(settings(perSlot, perTaskManager), MemoryMode.FIXED_PER_SLOT, 8);
        assertMemory(settings(unmanaged, perTaskManager), MemoryMode.FIXED_PER_TASK_MANAGER, 16);
        assertMemory(settings(unmanaged), MemoryMode.PER_STORE, 256);
        assertMemory(
                settings(unmanaged, "~gemini.total.writebuffer.size: 10m"),
                MemoryMode.PER_STORE,
                20);
        assertThat(settings(perTaskManager).memoryMode()).isEqualTo(MemoryMode.MANAGED);
    }

    private static void assertMemory(ThalwegSettings settings, MemoryMode mode, long mebibytes) {
        assertThat(settings.memoryMode()).isEqualTo(mode);
        assertThat(settings.memoryBytes()).isEqualTo(mebibytes << 20);
    }

    @Test
    void takesTheRemoteFolderAndIncrementsFromFlinksKeys() {
        String checkpoints = "state.checkpoints.dir: s3://b/c";

        assertThat(settings(checkpoints).remoteFolder()).contains(new Path("s3://b/c/thalweg"));
        assertThat(settings(checkpoints, "~thalweg.tiering.remote-dir: s3://b/r").remoteFolder())
                .contains(new Path("s3://b/r"));
        assertThat(settings(checkpoints, "~gemini.file.cache.type: INFINITE").remoteFolder())
                .isEmpty();
        assertThat(settings("~incremental: false").incremental()).isFalse();
        assertThat(settings("execution.checkpointing.incremental: false").incremental()).isFalse();
    }

    @Test
    void aJobsKeyWinsOverTheClustersUnderAnySpelling() throws Exception {
        Configuration cluster = config("~thalweg.tuner.mode: ACTIVE", "~thalweg.compression: ALL");
        ThalwegSettings job = InstantiationUtil.clone(settings("~gemini.auto-tune.mode: DISABLED"));

        assertThat(job.over(cluster).engineOptions())
                .isEqualTo(Map.of("tuner", "disabled", "compression", "all"));
    }

    @Test
    void readsOptionsThatWereSetInCode() {
        ThalwegSettings settings =
                ThalwegSettings.from(
                        new Configuration()
                                .set(ThalwegOptions.TTL, Duration.ofMinutes(90))
                                .set(ThalwegOptions.LOCAL_DIRS, List.of("/a,b", "/c"))
                                .set(ThalwegOptions.SEPARATION, ThalwegOptions.Separation.NEVER)
                                .set(ThalwegOptions.DISK_RESERVE, MemorySize.ZERO)
                                .set(
                                        ThalwegOptions.BURST_STARTS,
                                        Map.of("1", "1960-01-01 00:00:00")));

        assertThat(settings.ttlMillis()).hasValue(5_400_000);
        assertThat(settings.localFolders()).containsExactly("/a,b", "/c");
        assertThat(settings.engineOptions())
                .isEqualTo(
                        Map.of(
                                "separation",
                                "never",
                                "reserve_bytes",
                                "0",
                                "bursts",
                                "0-" + Long.MAX_VALUE));
    }
}
