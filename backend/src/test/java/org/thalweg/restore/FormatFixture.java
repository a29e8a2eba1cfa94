package org.thalweg.restore;

import static java.util.Comparator.comparingLong;
import static org.apache.flink.core.execution.SavepointFormatType.NATIVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.thalweg.testing.Backend.THALWEG;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Folders;
import org.thalweg.testing.Metadata;
import org.thalweg.testing.Population;
import org.thalweg.testing.Slot;
import org.thalweg.testing.SubtasksTestBase;

/**
 * The history behind the savepoints of format version 1 in {@code src/test/resources}. Those are
 * compared with what RocksDB makes of it, so it must never change.
 *
 * <p>It leaves a savepoint with every shape of state, compacted and fresh runs, compressed blocks,
 * separated values, a row of many blocks, chunks of a list, tombstones, cleared rows, fired timers,
 * both kinds of TTL, and files of which a rescale has hidden half.
 */
abstract class FormatFixture extends SubtasksTestBase {
    static final long LIFETIME_MILLIS = 1000;

    private static final StringSerializer TEXT = StringSerializer.INSTANCE;
    private static final LongSerializer NUMBER = LongSerializer.INSTANCE;
    private static final int KEYS = 40;

    /** The release line of the Flink that runs this test, such as "1.20". */
    static String flinkLine() {
        return EnvironmentInformation.getVersion().replaceFirst("^(\\d+\\.\\d+).*", "$1");
    }

    static Path folder(String flinkLine) {
        return Path.of("src/test/resources/format-1/flink-" + flinkLine).toAbsolutePath();
    }

    /** Returns the two subtasks that the history ends with. */
    List<AbstractKeyedStateBackend<String>> play(Backend backend) throws Exception {
        String[] features = {
            OPTION + "compression", "all",
            OPTION + "separation.mode", "always",
            OPTION + "separation.threshold", "200",
            OPTION + "ttl.ms", String.valueOf(LIFETIME_MILLIS)
        };
        var first = Population.subtasks(slot(backend, Arrays.copyOf(features, 6)), 1, List.of());
        fill(first.get(0));
        if (backend == THALWEG) {
            await(() -> counter(first, "compactions") > 0);
            assertThat(counter(first, "blob_bytes")).isPositive();
        }
        var halves = Population.subtasks(slot(backend, features), 2, checkpoint(first));
        for (AbstractKeyedStateBackend<String> half : halves) {
            change(half);
        }
        return halves;
    }

    /** Writes a native savepoint as Flink does, {@code _metadata} included. */
    void writeSavepoint(List<AbstractKeyedStateBackend<String>> subtasks, Path folder)
            throws Exception {
        List<KeyedStateHandle> handles = savepoint(NATIVE, subtasks);
        // Flink keeps small files inside the metadata.
        var files = ((IncrementalRemoteKeyedStateHandle) handles.get(0)).getPrivateState();
        var largest = Collections.max(files, comparingLong(each -> each.getStateSize()));
        Path written = file(largest.getHandle()).getParent();
        Metadata.write(handles, written);
        Files.createDirectories(folder);
        for (Path file : Folders.files(written)) {
            Files.copy(file, folder.resolve(file.getFileName()));
        }
    }

    private void fill(AbstractKeyedStateBackend<String> subtask) throws Exception {
        var timers = subtask.create("timers", new TimerSerializer<>(TEXT, TEXT));
        var withTtl = new ValueStateDescriptor<>("with-ttl", NUMBER);
        withTtl.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofDays(1)).build());
        for (long round = 0; round < 20; round++) {
            for (long number = round % 2; number < KEYS; number += 2) {
                String key = "key-" + number;
                subtask.setCurrentKey(key);
                value(subtask, "values").update((key + round).repeat(number % 10 == 0 ? 40 : 1));
                list(subtask).add(key + ",element-" + round);
                map(subtask).put(round % 3, round == 18 ? null : "entry-" + round);
                subtask.getPartitionedState("window", TEXT, withTtl).update(round);
                timers.add(new TimerHeapInternalTimer<>(round * KEYS + number, key, "window"));
            }
            subtask.setCurrentKey("hot");
            for (long entry = round * 50; entry < (round + 1) * 50; entry++) {
                map(subtask).put(entry, "entry-" + entry);
            }
            checkpoint(List.of(subtask));
        }
    }

    private static void change(AbstractKeyedStateBackend<String> half) throws Exception {
        var timers = half.create("timers", new TimerSerializer<>(TEXT, TEXT));
        for (int fired = 0; fired < 30; fired++) {
            timers.poll();
        }
        for (long number = 0; number < KEYS; number++) {
            String key = "key-" + number;
            if (!half.getKeyGroupRange()
                    .contains(KeyGroupRangeAssignment.assignToKeyGroup(key, Slot.KEY_GROUPS))) {
                continue;
            }
            half.setCurrentKey(key);
            value(half, "expiring").update(key);
            timers.remove(new TimerHeapInternalTimer<>(18 * KEYS + number, key, "window"));
            if (number % 3 == 0) {
                value(half, "values").clear();
                list(half).clear();
                map(half).clear();
            } else {
                list(half).add("late");
                list(half).addAll(Collections.nCopies(number % 2 == 0 ? 3 : 60, "chunk of " + key));
                map(half).remove(1L);
            }
        }
    }

    static ValueState<String> value(AbstractKeyedStateBackend<String> subtask, String name)
            throws Exception {
        return subtask.getPartitionedState("window", TEXT, new ValueStateDescriptor<>(name, TEXT));
    }

    private static ListState<String> list(AbstractKeyedStateBackend<String> subtask)
            throws Exception {
        return subtask.getPartitionedState(
                "window", TEXT, new ListStateDescriptor<>("lists", TEXT));
    }

    static MapState<Long, String> map(AbstractKeyedStateBackend<String> subtask) throws Exception {
        return subtask.getPartitionedState(
                "window", TEXT, new MapStateDescriptor<>("maps", NUMBER, TEXT));
    }
}
