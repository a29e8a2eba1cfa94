package org.thalweg.features;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.util.IOUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.thalweg.ThalwegOptions;
import org.thalweg.metrics.Gauges;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Coordinator;
import org.thalweg.testing.Slot;

/**
 * What each of OmniStateStore's switches saves, with and without TTL, in the metrics that a user
 * sees. Every store starts from a checkpoint, so all of its state is in files and none in memory.
 */
@Timeout(60)
class SwitchEffectTest {
    private static final int KEYS = 60_000;
    private static final int MAPS = 5_000;
    private static final int MAP_ENTRIES = 4;
    private static final int LARGE_MAP = -1;
    private static final int PROBES = 1_000;
    private static final int FEW = PROBES / 20;
    private static final int MOST = PROBES * 8 / 10;

    @TempDir Path folder;
    private final List<Slot> slots = new ArrayList<>();
    private List<KeyedStateHandle> checkpoint = List.of();
    private long filterBytes;
    private boolean ttl;

    private void fill(boolean ttl) throws Exception {
        this.ttl = ttl;
        Store store = new Store();
        for (int key = 0; key < KEYS; key++) {
            store.value(key).update(key);
            store.map(LARGE_MAP).put(2 * key, 1);
        }
        for (int key = 0; key < MAPS; key++) {
            for (int entry = 0; entry < MAP_ENTRIES; entry++) {
                store.map(key).put(entry, 1);
            }
        }
        checkpoint = new Coordinator(folder).checkpoint(store.backend);
        filterBytes = store.metrics.count("memory.filters_bytes");
    }

    @AfterEach
    void close() throws Exception {
        IOUtils.closeAll(slots);
    }

    @ParameterizedTest(name = "TTL {0}")
    @ValueSource(booleans = {false, true})
    void pointFiltersSpareTheReadOfAnAbsentValue(boolean ttl) throws Exception {
        fill(ttl);
        Step absent = (store, i) -> assertThat(store.value(KEYS + i).value()).isNull();

        Store on = new Store("use-partition-filter=true");
        assertThat(on.fileReads(absent)).isLessThan(FEW);
        assertThat(on.metrics.count("filter_skips")).isGreaterThan(MOST);
        assertThat(new Store("use-partition-filter=false").fileReads(absent)).isGreaterThan(MOST);
    }

    @ParameterizedTest(name = "TTL {0}")
    @ValueSource(booleans = {false, true})
    void rangeFiltersSpareTheScanOfAnAbsentMap(boolean ttl) throws Exception {
        fill(ttl);
        Step absent = (store, i) -> assertThat(store.map(MAPS + i).entries()).isEmpty();

        assertThat(new Store("use-range-filter=true").fileReads(absent)).isLessThan(FEW);
        assertThat(new Store("use-range-filter=false").fileReads(absent)).isGreaterThan(MOST);
    }

    @ParameterizedTest(name = "TTL {0}")
    @ValueSource(booleans = {false, true})
    void theValueCacheServesASecondRead(boolean ttl) throws Exception {
        fill(ttl);

        Store on = new Store("use-state-cache=true");
        assertThat(on.fileReadsOnRepeat(valuesFrom(0))).isLessThan(FEW);
        assertThat(on.metrics.count("hits")).isGreaterThan(MOST);
        assertThat(new Store("use-state-cache=false").fileReadsOnRepeat(valuesFrom(0)))
                .isGreaterThan(MOST);
    }

    @ParameterizedTest(name = "TTL {0}")
    @ValueSource(booleans = {false, true})
    void theSizeLimitCapsTheValueCache(boolean ttl) throws Exception {
        fill(ttl);

        assertThat(new Store("state-cache-sizeLimit=20000").fileReadsOnRepeat(valuesFrom(0)))
                .isLessThan(FEW);
        assertThat(new Store("state-cache-sizeLimit=100").fileReadsOnRepeat(valuesFrom(0)))
                .isGreaterThan(MOST);
    }

    @ParameterizedTest(name = "TTL {0}")
    @ValueSource(booleans = {false, true})
    void aPoorHitRatioShrinksTheCacheUntilTheRatioComesBack(boolean ttl) throws Exception {
        fill(ttl);
        Store never = new Store("state-cache-bypass-hitRatio=-1");
        Store bypassing = new Store("state-cache-bypass-hitRatio=0.2");
        for (int first = 2 * PROBES; first < KEYS; first += PROBES) {
            never.fileReads(valuesFrom(first));
            bypassing.fileReads(valuesFrom(first));
        }

        assertThat(never.fileReadsOnRepeat(valuesFrom(0))).isLessThan(FEW);
        assertThat(bypassing.fileReadsOnRepeat(valuesFrom(0))).isGreaterThan(MOST);
        for (int round = 0; round < 200; round++) {
            bypassing.fileReads(valuesFrom(0));
        }
        assertThat(bypassing.fileReadsOnRepeat(valuesFrom(PROBES))).isLessThan(FEW);
    }

    @ParameterizedTest(name = "TTL {0}")
    @ValueSource(booleans = {false, true})
    void theJoinCacheServesASecondProbe(boolean ttl) throws Exception {
        fill(ttl);
        Step probe = (store, i) -> assertThat(store.map(i).entries()).hasSize(MAP_ENTRIES);

        Store on = new Store("use-opt-join=true");
        assertThat(on.fileReads(probe))
                .as("about one read per cold key")
                .isBetween((long) MOST, PROBES * 5L / 4);
        assertThat(on.fileReads(probe)).isLessThan(FEW);
        assertThat(new Store("use-opt-join=false").fileReadsOnRepeat(probe)).isGreaterThan(MOST);
    }

    /** This is the saving that use-merge stands for. */
    @ParameterizedTest(name = "TTL {0}")
    @ValueSource(booleans = {false, true})
    void countingANewJoinRecordReadsNoFile(boolean ttl) throws Exception {
        fill(ttl);
        Store store = new Store("use-merge=true");
        int stride = 2 * KEYS / PROBES;

        assertThat(store.fileReads((s, i) -> assertThat(count(s.map(MAPS + i), 0)).isOne()))
                .as("under a new key")
                .isLessThan(FEW);
        assertThat(
                        store.fileReads(
                                (s, i) ->
                                        assertThat(count(s.map(LARGE_MAP), i * stride + 1))
                                                .isOne()))
                .as("under a large, cold key")
                .isLessThan(FEW);
        assertThat(store.fileReads((s, i) -> assertThat(count(s.map(i), 0)).isEqualTo(2)))
                .as("a true duplicate")
                .isGreaterThan(MOST);
    }

    /** Adds a record as SQL's join does on a side with no unique key. */
    private static int count(MapState<Integer, Integer> records, int record) throws Exception {
        Integer before = records.get(record);
        int copies = before == null ? 1 : before + 1;
        records.put(record, copies);
        return copies;
    }

    private static Step valuesFrom(int first) {
        return (store, i) -> assertThat(store.value(first + i).value()).isEqualTo(first + i);
    }

    private interface Step {
        void run(Store store, int index) throws Exception;
    }

    private final class Store {
        final Gauges metrics = new Gauges();
        final AbstractKeyedStateBackend<Integer> backend;
        private final ValueState<Integer> value;
        private final MapState<Integer, Integer> map;

        Store(String... switches) throws Exception {
            Configuration settings =
                    new Configuration()
                            .set(ThalwegOptions.RESTORE_MODE, ThalwegOptions.RestoreMode.EAGER);
            for (String pair : switches) {
                settings.setString(
                        ThalwegOptions.OMNI_PREFIX + pair.substring(0, pair.indexOf('=')),
                        pair.substring(pair.indexOf('=') + 1));
            }
            Slot slot = new Slot(Backend.THALWEG, folder, 64, settings);
            slots.add(slot);
            backend =
                    slot.backend(IntSerializer.INSTANCE)
                            .restoring(checkpoint)
                            .metrics(metrics)
                            .open();
            value = register(new ValueStateDescriptor<>("value", IntSerializer.INSTANCE));
            map =
                    register(
                            new MapStateDescriptor<>(
                                    "left-records",
                                    IntSerializer.INSTANCE,
                                    IntSerializer.INSTANCE));
            // A restored store reads its filters and indexes in the background, as time passes.
            while (metrics.count("memory.filters_bytes") < filterBytes) {
                Thread.sleep(1);
                slot.clock().advance(1);
            }
        }

        private <S extends State> S register(StateDescriptor<S, ?> descriptor) throws Exception {
            if (ttl) {
                descriptor.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofDays(1)).build());
            }
            return backend.getPartitionedState(
                    VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE, descriptor);
        }

        ValueState<Integer> value(int key) {
            backend.setCurrentKey(key);
            return value;
        }

        MapState<Integer, Integer> map(int key) {
            backend.setCurrentKey(key);
            return map;
        }

        long fileReads(Step step) throws Exception {
            long before = metrics.count("file_reads");
            for (int i = 0; i < PROBES; i++) {
                step.run(this, i);
            }
            return metrics.count("file_reads") - before;
        }

        long fileReadsOnRepeat(Step step) throws Exception {
            fileReads(step);
            return fileReads(step);
        }
    }
}
