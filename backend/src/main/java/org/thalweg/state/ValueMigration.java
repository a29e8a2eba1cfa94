package org.thalweg.state;

import java.io.IOException;
import javax.annotation.Nullable;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.runtime.state.ttl.TtlStateFactory.TtlSerializer;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.runtime.state.ttl.TtlValue;
import org.apache.flink.util.Preconditions;
import org.apache.flink.util.StateMigrationException;
import org.thalweg.engine.BufferInput;
import org.thalweg.engine.Cursor;
import org.thalweg.engine.Session;
import org.thalweg.engine.Shape;
import org.thalweg.engine.View;
import org.thalweg.line.FlinkLine;

/**
 * Rewrites every value of a state for a new serializer, one at a time, and adds or strips the
 * timestamp where TTL was switched on or off.
 */
final class ValueMigration {
    private final StateContext<?> context;
    private final RegisteredState state;
    private final TtlTimeProvider time;
    private final TypeSerializer<Object> from;
    private final TypeSerializer<Object> to;
    private final boolean hadTtl;
    private final boolean hasTtl;

    /** The serializers are those of the whole state, so of a list or map for those. */
    ValueMigration(
            StateContext<?> context,
            RegisteredState state,
            TtlTimeProvider time,
            TypeSerializer<?> previous,
            TypeSerializer<?> current) {
        this.context = context;
        this.state = state;
        this.time = time;
        this.from = cellSerializer(state.shape(), previous);
        this.to = cellSerializer(state.shape(), current);
        this.hadTtl = hasTtl(state.shape(), previous);
        this.hasTtl = hasTtl(state.shape(), current);
    }

    /** Whether each cell starts with Flink's TTL timestamp. */
    static boolean hasTtl(Shape shape, TypeSerializer<?> stateSerializer) {
        TypeSerializer<?> cells = cellSerializer(shape, stateSerializer);
        return cells instanceof TtlSerializer;
    }

    @SuppressWarnings("unchecked")
    private static TypeSerializer<Object> cellSerializer(Shape shape, TypeSerializer<?> whole) {
        TypeSerializer<?> serializer = FlinkLine.unwrap(whole);
        if (shape == Shape.LIST) {
            serializer = ((ListSerializer<?>) serializer).getElementSerializer();
        } else if (shape == Shape.MAP) {
            serializer = ((MapSerializer<?, ?>) serializer).getValueSerializer();
        }
        return (TypeSerializer<Object>) FlinkLine.unwrap(serializer);
    }

    void run() throws StateMigrationException {
        BufferInput input = new BufferInput();
        try (View view = context.store.view(state.id());
                Cursor cells = view.cells(state.id(), context.store.keyGroups())) {
            while (cells.next()) {
                rewrite(cells, cells.value(input));
            }
        } catch (IOException e) {
            throw new StateMigrationException(
                    "Could not migrate the state '" + state.name() + "'.", e);
        }
    }

    private void rewrite(Cursor cell, BufferInput value) throws IOException {
        // A null in a map stays as it is: not every serializer can write one after a timestamp.
        if (state.shape() != Shape.MAP || !value.readBoolean()) {
            write(cell, convert(from.deserialize(value)));
        }
    }

    @Nullable
    private Object convert(Object value) {
        if (hadTtl == hasTtl) {
            return value;
        }
        if (hasTtl) {
            return new TtlValue<>(value, time.currentTimestamp());
        }
        return ((TtlValue<?>) value).getUserValue();
    }

    private void write(Cursor cell, @Nullable Object value) throws IOException {
        Session session = context.session;
        session.beginRow(state.id(), cell.keyGroup(), cell.row());
        if (state.shape() == Shape.VALUE) {
            to.serialize(value, session.input());
            session.put();
            return;
        }
        if (state.shape() == Shape.LIST) {
            // The view still shows the old list after its first element has replaced it.
            session.addElement(Preconditions.checkNotNull(value), to);
            session.writeList(cell.startsRow());
            return;
        }
        session.input().write(cell.cell());
        session.endCell();
        session.input().writeBoolean(value == null);
        if (value != null) {
            to.serialize(value, session.input());
        }
        session.putCell();
    }
}
