package org.thalweg.state;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import javax.annotation.Nullable;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.util.FlinkRuntimeException;
import org.thalweg.engine.Cursor;
import org.thalweg.engine.CursorIterator;
import org.thalweg.engine.Shape;
import org.thalweg.engine.View;

/** The keys that states hold, declared or only restored. Later writes do not affect a stream. */
public final class KeyStreams<K> {
    private final StateContext<K> context;
    private final StateRegistry registry;

    public KeyStreams(StateContext<K> context, StateRegistry registry) {
        this.context = context;
        this.registry = registry;
    }

    /** Each key that one or more of the states hold in this namespace, once. */
    public <N> Stream<K> keys(List<String> names, N namespace) {
        List<Source<K>> sources = new ArrayList<>();
        for (String name : names) {
            RegisteredState state = find(name);
            if (state != null) {
                sources.add(new Source<>(format(state), namespace, rows(state)));
            }
        }
        List<Source<K>> all = new ArrayList<>(sources);
        return StreamSupport.stream(new Union<>(sources), false)
                .onClose(() -> all.forEach(source -> source.rows.close()));
    }

    public <N> Stream<Tuple2<K, N>> keysAndNamespaces(String name) {
        RegisteredState state = find(name);
        if (state == null) {
            return Stream.empty();
        }
        RowKeyFormat<K, N> format = format(state);
        CursorIterator<Tuple2<K, N>> rows =
                new CursorIterator<>(
                        rows(state),
                        row -> format.readKeyAndNamespace(new DataInputDeserializer(row.row())));
        return StreamSupport.stream(
                        Spliterators.spliteratorUnknownSize(rows, Spliterator.ORDERED), false)
                .onClose(rows::close);
    }

    /** Counts as the RocksDB backend does: one per map entry, and one per value or list. */
    public int countEntries() {
        long count = 0;
        for (RegisteredState state : registry.all()) {
            if (state.shape() != Shape.TIMERS) {
                try (View view = context.store.view(state.id());
                        Cursor entries =
                                state.shape() == Shape.MAP
                                        ? view.cells(state.id(), context.store.keyGroups())
                                        : view.rows(state.id(), context.store.keyGroups())) {
                    count += entries.countRemaining();
                }
            }
        }
        return (int) Math.min(count, Integer.MAX_VALUE);
    }

    @Nullable
    private RegisteredState find(String name) {
        RegisteredState state = registry.find(name);
        return state == null || state.shape() == Shape.TIMERS ? null : state;
    }

    private <N> RowKeyFormat<K, N> format(RegisteredState state) {
        return new RowKeyFormat<>(
                context.key.serializer(),
                state.<N, Object>keyValueMetaInfo().getNamespaceSerializer());
    }

    private Cursor rows(RegisteredState state) {
        try (View view = context.store.view(state.id())) {
            return context.pins.hold(view.rows(state.id(), context.store.keyGroups()));
        }
    }

    /** One state's keys in one namespace. */
    private static final class Source<K> {
        final Cursor rows;
        private final RowKeyFormat<K, ?> format;
        private final ByteBuffer suffix;

        <N> Source(RowKeyFormat<K, N> format, N namespace, Cursor rows) {
            this.format = format;
            this.rows = rows;
            try {
                this.suffix = ByteBuffer.wrap(format.suffixOf(namespace));
            } catch (IOException e) {
                throw new FlinkRuntimeException("Could not serialize the namespace.", e);
            }
        }

        /** The key of the row at hand, or null if that row is of another namespace. */
        @Nullable
        K key() {
            byte[] row = rows.row();
            int keyLength = row.length - suffix.capacity();
            if (keyLength < 0
                    || !suffix.equals(ByteBuffer.wrap(row, keyLength, suffix.capacity()))) {
                return null;
            }
            DataInputDeserializer input = new DataInputDeserializer(row);
            try {
                K key = format.readKey(input);
                // A longer namespace may end in the same bytes.
                return input.getPosition() == keyLength ? key : null;
            } catch (IOException e) {
                throw new FlinkRuntimeException("Could not deserialize a key.", e);
            }
        }

        ByteBuffer serializedKey() {
            return ByteBuffer.wrap(rows.row(), 0, rows.row().length - suffix.capacity());
        }
    }

    /** Goes through the sources key group by key group, and remembers the keys of only one. */
    private static final class Union<K> extends Spliterators.AbstractSpliterator<K> {
        private final List<Source<K>> sources;
        private final boolean mayRepeat;
        private final Set<ByteBuffer> seen = new HashSet<>();
        private int keyGroup = -1;
        private boolean started;

        Union(List<Source<K>> sources) {
            super(Long.MAX_VALUE, Spliterator.ORDERED);
            this.sources = sources;
            this.mayRepeat = sources.size() > 1;
        }

        @Override
        public boolean tryAdvance(Consumer<? super K> action) {
            if (!started) {
                started = true;
                sources.removeIf(source -> !source.rows.next());
            }
            while (!sources.isEmpty()) {
                Source<K> source = inLowestKeyGroup();
                if (source.rows.keyGroup() != keyGroup) {
                    keyGroup = source.rows.keyGroup();
                    seen.clear();
                }
                K key = source.key();
                boolean isNew = key != null && (!mayRepeat || seen.add(source.serializedKey()));
                if (!source.rows.next()) {
                    sources.remove(source);
                }
                if (isNew) {
                    action.accept(key);
                    return true;
                }
            }
            return false;
        }

        private Source<K> inLowestKeyGroup() {
            Source<K> lowest = sources.get(0);
            for (Source<K> source : sources) {
                if (source.rows.keyGroup() < lowest.rows.keyGroup()) {
                    lowest = source;
                }
            }
            return lowest;
        }
    }
}
