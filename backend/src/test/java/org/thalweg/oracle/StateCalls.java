package org.thalweg.oracle;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.runtime.state.internal.InternalKvState;

/**
 * What all kinds of state share: keys, namespaces, and iteration over keys. Under TTL no call may
 * show whether an expired entry is still stored, since each backend removes those when it likes.
 */
abstract class StateCalls<S extends InternalKvState<Object, Object, ?>> implements Calls {
    private final StateDescriptor<?, ?> descriptor;
    private final Layout layout;

    /** How a state is spread over keys and namespaces. */
    enum Layout {
        KEYED,
        WINDOWED,
        /** Two rows, which grow beyond the memory budget. */
        HUGE
    }

    StateCalls(StateDescriptor<?, ?> descriptor, Layout layout, StateTtlConfig ttl) {
        this.descriptor = descriptor;
        this.layout = layout;
        if (ttl.isEnabled()) {
            descriptor.enableTimeToLive(ttl);
        }
    }

    /** Makes a random call under the current key and namespace. */
    abstract void callRow(Step step, S state) throws Exception;

    /** Reads all of the current row, and sees nothing if it is empty. */
    abstract void readRow(Step step, S state) throws Exception;

    @Override
    public final String name() {
        return descriptor.getName();
    }

    final boolean expires() {
        return descriptor.getTtlConfig().isEnabled();
    }

    final Layout layout() {
        return layout;
    }

    final Object namespace(Step step) {
        return layout == Layout.WINDOWED ? step.namespace() : VoidNamespace.INSTANCE;
    }

    @Override
    public final void call(Step step) throws Exception {
        AbstractKeyedStateBackend<Object> subtask =
                step.job.select(layout == Layout.HUGE ? step.random.nextInt(2) : step.keyIndex());
        Object namespace = namespace(step);
        if (layout != Layout.HUGE && !expires() && step.oneIn(3000)) {
            iterateKeys(step, subtask, namespace);
        } else {
            callRow(step, open(subtask, namespace));
        }
    }

    @Override
    public final void readEverything(Step step) throws Exception {
        Map<String, List<Object>> rows = new TreeMap<>();
        for (AbstractKeyedStateBackend<Object> subtask : step.job.subtasks()) {
            try (Stream<Tuple2<Object, Object>> stream = subtask.getKeysAndNamespaces(name())) {
                for (Tuple2<Object, Object> row : stream.toList()) {
                    int keyIndex = step.job.keys.indexOf(row.f0);
                    assertThat(step.job.select(keyIndex)).isSameAs(subtask);
                    Step read = new Step(step.job, 0);
                    readRow(read, open(subtask, row.f1));
                    step.bytesSeen += read.bytesSeen;
                    if (!expires() || !read.seen.isEmpty()) {
                        assertThat(rows.put(keyIndex + "/" + row.f1, read.seen))
                                .as("a row that was listed twice")
                                .isNull();
                    }
                }
            }
        }
        rows.forEach(
                (row, contents) -> {
                    step.see(row);
                    step.seen.addAll(contents);
                });
    }

    private void iterateKeys(Step step, AbstractKeyedStateBackend<Object> subtask, Object namespace)
            throws Exception {
        open(subtask, namespace);
        long seed = step.random.nextLong();
        List<Integer> indexes = new ArrayList<>();
        switch (step.random.nextInt(4)) {
            case 0 -> {
                try (Stream<Object> keys = subtask.getKeys(name(), namespace)) {
                    step.see(keys.limit(3).count());
                }
            }
            case 1 -> {
                try (Stream<Object> keys = subtask.getKeys(List.of(name()), namespace)) {
                    keys.forEach(key -> indexes.add(step.job.keys.indexOf(key)));
                }
            }
            case 2 ->
                    subtask.applyToAllKeys(
                            namespace,
                            namespaceSerializer(),
                            descriptor,
                            (key, state) -> {
                                int index = step.job.keys.indexOf(key);
                                indexes.add(index);
                                if (Math.floorMod(seed, 50) == index % 50) {
                                    state.clear();
                                }
                            });
            default -> {
                try (Stream<Object> keys = subtask.getKeys(name(), namespace)) {
                    for (Iterator<Object> rest = keys.iterator(); rest.hasNext(); ) {
                        int index = step.job.keys.indexOf(rest.next());
                        indexes.add(index);
                        changeNeighbour(step.job, index, namespace, seed);
                    }
                }
            }
        }
        indexes.stream().sorted().forEach(step::see);
    }

    /** Creates, changes or clears another key, with an effect that no order of keys can alter. */
    private void changeNeighbour(Job job, int keyIndex, Object namespace, long seed)
            throws Exception {
        Step change = new Step(job, seed + keyIndex);
        if (change.oneIn(20)) {
            S state = open(job.select(keyIndex + 1), namespace);
            if (change.oneIn(3)) {
                state.clear();
            } else {
                callRow(change, state);
            }
        }
    }

    @SuppressWarnings("unchecked")
    private S open(AbstractKeyedStateBackend<Object> subtask, Object namespace) throws Exception {
        return (S) subtask.getPartitionedState(namespace, namespaceSerializer(), descriptor);
    }

    @SuppressWarnings("unchecked")
    private TypeSerializer<Object> namespaceSerializer() {
        TypeSerializer<?> serializer =
                layout == Layout.WINDOWED
                        ? StringSerializer.INSTANCE
                        : VoidNamespaceSerializer.INSTANCE;
        return (TypeSerializer<Object>) serializer;
    }
}
