package org.thalweg.oracle;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.apache.flink.util.IOUtils;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Coordinator;
import org.thalweg.testing.Slot;

/** One keyed operator on one backend, with a slot for each subtask. */
final class Job implements AutoCloseable {
    final Keys keys;
    final Coordinator coordinator;

    private final Backend backend;
    private final Path folder;
    private final int slotMebibytes;
    private final Configuration settings;
    private final int maxParallelism;
    private final Object reusedKey;
    private final List<Slot> slots = new ArrayList<>();
    private final List<AbstractKeyedStateBackend<Object>> subtasks = new ArrayList<>();
    private final Map<
                    String, KeyGroupedInternalPriorityQueue<TimerHeapInternalTimer<Object, String>>>
            queues = new HashMap<>();
    private long nowMillis;

    Job(
            Backend backend,
            Path folder,
            int slotMebibytes,
            Configuration settings,
            Keys keys,
            int maxParallelism)
            throws IOException {
        this.backend = backend;
        this.folder = folder;
        this.slotMebibytes = slotMebibytes;
        this.settings = settings;
        this.keys = keys;
        this.maxParallelism = maxParallelism;
        this.coordinator = new Coordinator(folder);
        this.reusedKey = keys.serializer().createInstance();
    }

    /** Drops whatever runs now, and starts from the snapshot. */
    void start(int parallelism, List<KeyedStateHandle> snapshot) throws Exception {
        close();
        for (int index = 0; index < parallelism; index++) {
            Slot slot = new Slot(backend, folder, slotMebibytes, settings);
            slots.add(slot);
            slot.clock().set(nowMillis);
            subtasks.add(
                    slot.backend(keys.serializer())
                            .subtask(index, parallelism, maxParallelism)
                            .restoring(snapshot)
                            .open());
        }
    }

    List<AbstractKeyedStateBackend<Object>> subtasks() {
        return subtasks;
    }

    long nowMillis() {
        return nowMillis;
    }

    void advanceClock(long millis) {
        nowMillis += millis;
        slots.forEach(slot -> slot.clock().set(nowMillis));
    }

    /** Makes the key current in the subtask that owns it, always through the same object. */
    AbstractKeyedStateBackend<Object> select(int keyIndex) {
        keys.assign(reusedKey, keyIndex);
        AbstractKeyedStateBackend<Object> owner =
                subtasks.get(
                        KeyGroupRangeAssignment.assignKeyToParallelOperator(
                                reusedKey, maxParallelism, subtasks.size()));
        owner.setCurrentKey(reusedKey);
        return owner;
    }

    /** Creates each queue once in a subtask, as Flink's timer service does. */
    KeyGroupedInternalPriorityQueue<TimerHeapInternalTimer<Object, String>> queue(
            AbstractKeyedStateBackend<Object> subtask, String name) {
        return queues.computeIfAbsent(
                subtasks.indexOf(subtask) + name,
                unused ->
                        subtask.create(
                                name,
                                new TimerSerializer<>(
                                        keys.serializer(), StringSerializer.INSTANCE)));
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(slots);
        slots.clear();
        subtasks.clear();
        queues.clear();
    }
}
