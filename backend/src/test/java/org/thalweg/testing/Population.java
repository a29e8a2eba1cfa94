package org.thalweg.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.apache.flink.util.CloseableIterator;

/**
 * Seeded state of every shape, written to the subtasks of an operator and remembered, so that a
 * test can ask whether they, or their successors, hold exactly that.
 *
 * <p>Keys and namespaces are strings and values hold commas, which is the hard case for the
 * canonical format.
 */
public final class Population {
    private static final StringSerializer TEXT = StringSerializer.INSTANCE;
    private static final int KEYS = 300;

    private final Random random;
    private final Content content;
    private final Map<
                    Object, KeyGroupedInternalPriorityQueue<TimerHeapInternalTimer<String, String>>>
            queues;

    public Population(long seed) {
        this(new Random(seed), new Content(), new IdentityHashMap<>());
    }

    private Population(
            Random random,
            Content content,
            Map<Object, KeyGroupedInternalPriorityQueue<TimerHeapInternalTimer<String, String>>>
                    queues) {
        this.queues = queues;
        this.random = random;
        this.content = content;
    }

    /** Opens all subtasks of an operator with {@link Slot#KEY_GROUPS} key groups. */
    public static List<AbstractKeyedStateBackend<String>> subtasks(
            Slot slot, int parallelism, List<KeyedStateHandle> restoring) throws Exception {
        return subtasks(slot, parallelism, Slot.KEY_GROUPS, restoring);
    }

    public static List<AbstractKeyedStateBackend<String>> subtasks(
            Slot slot, int parallelism, int maxParallelism, List<KeyedStateHandle> restoring)
            throws Exception {
        List<AbstractKeyedStateBackend<String>> subtasks = new ArrayList<>();
        for (int index = 0; index < parallelism; index++) {
            subtasks.add(
                    slot.backend(TEXT)
                            .subtask(index, parallelism, maxParallelism)
                            .restoring(restoring)
                            .open());
        }
        return subtasks;
    }

    /** The state as it is now, unaffected by later changes. */
    public Population copy() {
        Content copy = new Content();
        copy.values.putAll(content.values);
        content.lists.forEach((row, list) -> copy.lists.put(row, new ArrayList<>(list)));
        content.maps.forEach((row, map) -> copy.maps.put(row, new HashMap<>(map)));
        copy.timers.addAll(content.timers);
        return new Population(new Random(random.nextLong()), copy, queues);
    }

    /** Makes writes and removals in the subtasks that own the keys; other keys are left alone. */
    public void change(List<AbstractKeyedStateBackend<String>> subtasks, int changes)
            throws Exception {
        for (int i = 0; i < changes; i++) {
            Row row = new Row("key-" + random.nextInt(KEYS), "window-" + random.nextInt(2));
            long seed = random.nextLong();
            for (AbstractKeyedStateBackend<String> subtask : subtasks) {
                int keyGroup =
                        KeyGroupRangeAssignment.assignToKeyGroup(
                                row.key(), subtask.getNumberOfKeyGroups());
                if (subtask.getKeyGroupRange().contains(keyGroup)) {
                    change(subtask, row, new Random(seed));
                }
            }
        }
    }

    public void assertHeldBy(List<AbstractKeyedStateBackend<String>> subtasks) throws Exception {
        Content found = new Content();
        for (AbstractKeyedStateBackend<String> subtask : subtasks) {
            for (Row row : rows(subtask, values())) {
                assertThat(found.values.put(row, at(subtask, row, values()).value())).isNull();
            }
            for (Row row : rows(subtask, lists())) {
                List<String> list = new ArrayList<>();
                at(subtask, row, lists()).get().forEach(list::add);
                assertThat(found.lists.put(row, list)).isNull();
            }
            for (Row row : rows(subtask, maps())) {
                Map<String, String> map = new HashMap<>();
                at(subtask, row, maps()).entries().forEach(e -> map.put(e.getKey(), e.getValue()));
                assertThat(found.maps.put(row, map)).isNull();
            }
            try (CloseableIterator<TimerHeapInternalTimer<String, String>> timers =
                    timers(subtask).iterator()) {
                timers.forEachRemaining(timer -> assertThat(found.timers.add(timer)).isTrue());
            }
        }
        assertThat(found.values).isEqualTo(content.values);
        assertThat(found.lists).isEqualTo(content.lists);
        assertThat(found.maps).isEqualTo(content.maps);
        assertThat(found.timers).isEqualTo(content.timers);
    }

    private void change(AbstractKeyedStateBackend<String> subtask, Row row, Random random)
            throws Exception {
        StringBuilder text = new StringBuilder(",");
        for (int words = random.nextInt(20) == 0 ? 80 : 3; words > 0; words--) {
            text.append(Long.toHexString(random.nextLong())).append(',');
        }
        String value = text.toString();
        String entry = "entry-" + random.nextInt(5);
        var timer = new TimerHeapInternalTimer<>(random.nextInt(7) - 3L, row.key(), row.window());
        switch (random.nextInt(14)) {
            case 0, 1, 2 -> {
                at(subtask, row, values()).update(value);
                content.values.put(row, value);
            }
            case 3, 4, 5 -> {
                at(subtask, row, lists()).add(value);
                content.lists.computeIfAbsent(row, absent -> new ArrayList<>()).add(value);
            }
            case 6, 7, 8 -> {
                String orNull = random.nextInt(10) == 0 ? null : value;
                at(subtask, row, maps()).put(entry, orNull);
                content.maps.computeIfAbsent(row, absent -> new HashMap<>()).put(entry, orNull);
            }
            case 9, 10 -> {
                timers(subtask).add(timer);
                content.timers.add(timer);
            }
            case 11 -> {
                timers(subtask).remove(timer);
                content.timers.remove(timer);
            }
            case 12 -> {
                at(subtask, row, maps()).remove(entry);
                content.maps.getOrDefault(row, new HashMap<>()).remove(entry);
                content.maps.remove(row, Map.of());
            }
            default -> {
                at(subtask, row, values()).clear();
                at(subtask, row, lists()).clear();
                content.values.remove(row);
                content.lists.remove(row);
            }
        }
    }

    private static Set<Row> rows(
            AbstractKeyedStateBackend<String> subtask, StateDescriptor<?, ?> state)
            throws Exception {
        subtask.getOrCreateKeyedState(TEXT, state);
        Set<Row> rows = new HashSet<>();
        try (Stream<Tuple2<String, String>> keys = subtask.getKeysAndNamespaces(state.getName())) {
            keys.forEach(key -> rows.add(new Row(key.f0, key.f1)));
        }
        return rows;
    }

    private static <S extends State> S at(
            AbstractKeyedStateBackend<String> subtask, Row row, StateDescriptor<S, ?> state)
            throws Exception {
        subtask.setCurrentKey(row.key());
        return subtask.getPartitionedState(row.window(), TEXT, state);
    }

    private static StateDescriptor<ValueState<String>, String> values() {
        return new ValueStateDescriptor<>("values", TEXT);
    }

    private static StateDescriptor<ListState<String>, List<String>> lists() {
        return new ListStateDescriptor<>("lists", TEXT);
    }

    private static StateDescriptor<MapState<String, String>, Map<String, String>> maps() {
        return new MapStateDescriptor<>("maps", TEXT, TEXT);
    }

    /** A backend hands out each queue once. */
    private KeyGroupedInternalPriorityQueue<TimerHeapInternalTimer<String, String>> timers(
            AbstractKeyedStateBackend<String> subtask) {
        return queues.computeIfAbsent(
                subtask, absent -> subtask.create("timers", new TimerSerializer<>(TEXT, TEXT)));
    }

    private record Row(String key, String window) {}

    private static final class Content {
        final Map<Row, String> values = new HashMap<>();
        final Map<Row, List<String>> lists = new HashMap<>();
        final Map<Row, Map<String, String>> maps = new HashMap<>();
        final Set<TimerHeapInternalTimer<String, String>> timers = new HashSet<>();
    }
}
