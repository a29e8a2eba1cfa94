package org.thalweg.snapshot;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.function.IntFunction;
import javax.annotation.Nullable;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.StateSnapshotTransformer;
import org.apache.flink.runtime.state.StateSnapshotTransformer.CollectionStateSnapshotTransformer;
import org.apache.flink.runtime.state.StateSnapshotTransformer.CollectionStateSnapshotTransformer.TransformStrategy;
import org.thalweg.engine.Shape;
import org.thalweg.engine.View;
import org.thalweg.state.RegisteredState;

/**
 * How one state goes into a canonical savepoint. It is made on the task thread, with a transformer
 * ({@code cleanupFullSnapshot}) and a serializer of its own, and opened on another.
 */
final class StateExport {
    private final int id;
    private final String name;
    private final Shape shape;
    private final int prefixBytes;

    /** Takes and gives the value of one cell. */
    @Nullable private StateSnapshotTransformer<byte[]> transformer;

    private boolean keepAllAfterFirstKept;

    StateExport(RegisteredState state, int prefixBytes) {
        this.id = state.id();
        this.name = state.name();
        this.shape = state.shape();
        this.prefixBytes = prefixBytes;
        if (state.metaInfo() instanceof RegisteredKeyValueStateBackendMetaInfo) {
            createTransformer((RegisteredKeyValueStateBackendMetaInfo<?, ?>) state.metaInfo());
        }
    }

    StateEntries open(View view, KeyGroupRange keyGroups) {
        IntFunction<Cells> cellsFrom =
                first ->
                        new Cells(
                                view.cells(id, KeyGroupRange.of(first, keyGroups.getEndKeyGroup())),
                                prefixBytes);
        Cells cells = cellsFrom.apply(keyGroups.getStartKeyGroup());
        if (shape != Shape.LIST) {
            return new CellEntries(cells, transformer);
        }
        return new ListEntries(name, transformer, keepAllAfterFirstKept, cells, cellsFrom);
    }

    /** Flink's factory is for a list's elements and a map's values, whatever its type says. */
    @SuppressWarnings("unchecked")
    private <T> void createTransformer(RegisteredKeyValueStateBackendMetaInfo<?, T> metaInfo) {
        if (shape != Shape.LIST) {
            transformer =
                    metaInfo.getStateSnapshotTransformFactory()
                            .createForSerializedState()
                            .map(values -> shape == Shape.MAP ? afterNullFlag(values) : values)
                            .orElse(null);
            return;
        }
        StateSnapshotTransformer<T> elements =
                metaInfo.getStateSnapshotTransformFactory()
                        .createForDeserializedState()
                        .orElse(null);
        if (elements != null) {
            ListSerializer<T> list = (ListSerializer<T>) metaInfo.getStateSerializer();
            transformer = serialized(elements, list.getElementSerializer().duplicate());
            keepAllAfterFirstKept =
                    elements instanceof CollectionStateSnapshotTransformer
                            && ((CollectionStateSnapshotTransformer<T>) elements)
                                            .getFilterStrategy()
                                    == TransformStrategy.STOP_ON_FIRST_INCLUDED;
        }
    }

    private static StateSnapshotTransformer<byte[]> afterNullFlag(
            StateSnapshotTransformer<byte[]> values) {
        return flagged -> {
            if (flagged == null || flagged[0] != 0) {
                return flagged;
            }
            byte[] kept = values.filterOrTransform(Arrays.copyOfRange(flagged, 1, flagged.length));
            if (kept == null) {
                return null;
            }
            byte[] result = new byte[1 + kept.length];
            System.arraycopy(kept, 0, result, 1, kept.length);
            return result;
        };
    }

    private static <T> StateSnapshotTransformer<byte[]> serialized(
            StateSnapshotTransformer<T> elements, TypeSerializer<T> serializer) {
        DataOutputSerializer out = new DataOutputSerializer(64);
        return element -> {
            try {
                T kept =
                        elements.filterOrTransform(
                                serializer.deserialize(new DataInputDeserializer(element)));
                if (kept == null) {
                    return null;
                }
                out.clear();
                serializer.serialize(kept, out);
                return out.getCopyOfBuffer();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        };
    }
}
