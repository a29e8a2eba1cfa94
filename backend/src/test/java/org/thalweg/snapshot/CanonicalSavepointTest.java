package org.thalweg.snapshot;

import static org.apache.flink.core.execution.SavepointFormatType.CANONICAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Coordinator.Pending;
import org.thalweg.testing.Folders;
import org.thalweg.testing.Population;
import org.thalweg.testing.Slot;
import org.thalweg.testing.SubtasksTestBase;

class CanonicalSavepointTest extends SubtasksTestBase {
    @ParameterizedTest
    @CsvSource({
        "ROCKSDB, THALWEG, 128, false",
        "THALWEG, ROCKSDB, 128, true",
        "HEAP, THALWEG, 129, true",
        "THALWEG, HEAP, 1000, false",
        "THALWEG, THALWEG, 32768, true",
        "THALWEG, THALWEG, 3, false"
    })
    void carriesEverythingFromOneBackendToAnother(
            Backend from, Backend to, int maxParallelism, boolean compressed) throws Exception {
        ExecutionConfig config = new ExecutionConfig();
        config.setUseSnapshotCompression(compressed);
        Slot slot = slot(from);
        List<AbstractKeyedStateBackend<String>> subtasks = new ArrayList<>();
        for (int index = 0; index < 2; index++) {
            subtasks.add(
                    slot.backend(StringSerializer.INSTANCE)
                            .subtask(index, 2, maxParallelism)
                            .environment(task -> task.setExecutionConfig(config))
                            .open());
        }
        population.change(subtasks, 3000);
        checkpoint(subtasks);
        population.change(subtasks, 1000);

        Pending savepoint = coordinator.trigger(SavepointType.savepoint(CANONICAL), subtasks);
        Population saved = population.copy();
        population.change(subtasks, 1000);
        List<KeyedStateHandle> handles = savepoint.acknowledge();

        try (var in = ((KeyGroupsStateHandle) handles.get(0)).openInputStream()) {
            assertThat(in.readNBytes(5)[4] == 1).as("compression flag").isEqualTo(compressed);
        }
        saved.assertHeldBy(Population.subtasks(slot(to), 3, maxParallelism, handles));
    }

    @ParameterizedTest
    @EnumSource(SavepointFormatType.class)
    void aStateThatTheJobNeverRegistersIsKept(SavepointFormatType format) throws Exception {
        var rocksDb = Population.subtasks(slot(Backend.ROCKSDB), 2, List.of());
        population.change(rocksDb, 2000);

        var idle = start(3, savepoint(CANONICAL, rocksDb));
        idle = start(1, checkpoint(idle));

        population.assertHeldBy(start(2, savepoint(format, idle)));
    }

    @Test
    void writesNoFileOfItsOwn() throws Exception {
        Slot slot = slot(Backend.THALWEG);
        var subtasks = Population.subtasks(slot, 1, List.of());
        population.change(subtasks, 3000);
        checkpoint(subtasks);
        List<Path> before = Folders.files(slot.localFolder());

        var resources = subtasks.get(0).savepoint().getSnapshotResources();
        int entries = 0;
        try (var each = resources.createKVStateIterator()) {
            for (; each.isValid(); each.next()) {
                if (entries++ % 100 == 0) {
                    assertThat(Folders.files(slot.localFolder())).hasSameElementsAs(before);
                }
            }
        } finally {
            resources.release();
        }
        assertThat(entries).isGreaterThan(1000);
    }

    @Test
    void cleanupFullSnapshotLeavesOutWhatHasExpired() throws Exception {
        StateTtlConfig ttl =
                StateTtlConfig.newBuilder(Duration.ofMillis(100))
                        .cleanupFullSnapshot()
                        .disableCleanupInBackground()
                        .returnExpiredIfNotCleanedUp()
                        .build();
        var value = new ValueStateDescriptor<>("value", LongSerializer.INSTANCE);
        var list = new ListStateDescriptor<>("list", StringSerializer.INSTANCE);
        var map = new MapStateDescriptor<>("map", LongSerializer.INSTANCE, LongSerializer.INSTANCE);
        Stream.of(value, list, map).forEach(state -> state.enableTimeToLive(ttl));
        Slot slot = slot(Backend.THALWEG);
        var subtask = slot.backend(StringSerializer.INSTANCE).open();
        for (long time : new long[] {0, 60}) {
            slot.clock().set(time);
            for (String key : time == 0 ? List.of("old", "mixed") : List.of("mixed")) {
                state(subtask, key, value).update(time);
                state(subtask, key, list).addAll(List.of("a" + time, "b" + time));
                state(subtask, key, map).put(time, time);
            }
        }
        slot.clock().set(120);

        var restored = start(1, savepoint(CANONICAL, List.of(subtask))).get(0);

        assertThat(state(restored, "mixed", value).value()).isEqualTo(60);
        assertThat(state(restored, "mixed", list).get()).containsExactly("a60", "b60");
        assertThat(state(restored, "mixed", map).keys()).containsExactly(60L);
        for (String name : List.of("value", "list", "map")) {
            assertThat(restored.getKeys(name, VoidNamespace.INSTANCE)).containsExactly("mixed");
        }
    }

    @Test
    void largeListsInOneKeyGroupComeOutWhole() throws Exception {
        var list = new ListStateDescriptor<>("list", BytePrimitiveArraySerializer.INSTANCE);
        var subtask = Population.subtasks(slot(Backend.THALWEG), 1, 1, List.of()).get(0);
        Random random = new Random(1);
        Map<String, List<byte[]>> expected = new HashMap<>();
        for (int elements : new int[] {1, 50, 600, 700}) {
            List<byte[]> written = new ArrayList<>();
            for (int i = 0; i < elements; i++) {
                written.add(new byte[random.nextInt(20_000)]);
                random.nextBytes(written.get(i));
                state(subtask, "key" + elements, list).add(written.get(i));
            }
            expected.put("key" + elements, written);
        }

        List<KeyedStateHandle> savepoint = savepoint(CANONICAL, List.of(subtask));

        for (Backend backend : List.of(Backend.THALWEG, Backend.HEAP)) {
            var restored = Population.subtasks(slot(backend), 1, 1, savepoint).get(0);
            for (String key : expected.keySet()) {
                List<byte[]> read = new ArrayList<>();
                state(restored, key, list).get().forEach(read::add);
                assertThat(Arrays.deepEquals(read.toArray(), expected.get(key).toArray())).isTrue();
            }
        }
    }

    @Test
    void aSavepointThatIsCutShortIsRefusedByName() throws Exception {
        var subtasks = start(1, List.of());
        population.change(subtasks, 2000);
        List<KeyedStateHandle> savepoint = savepoint(CANONICAL, subtasks);
        Path file = file(((KeyGroupsStateHandle) savepoint.get(0)).getDelegateStateHandle());
        Files.write(file, Arrays.copyOf(Files.readAllBytes(file), (int) Files.size(file) - 1));

        assertThatThrownBy(() -> start(1, savepoint)).hasStackTraceContaining(file.toString());
        assertThat(faults.stillOpen).hasValue(0);
    }

    private static <S extends State> S state(
            AbstractKeyedStateBackend<String> subtask, String key, StateDescriptor<S, ?> descriptor)
            throws Exception {
        subtask.setCurrentKey(key);
        return subtask.getPartitionedState(
                VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE, descriptor);
    }
}
