package org.thalweg.restore;

import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot.CommonSerializerKeys;
import org.thalweg.engine.Session;
import org.thalweg.state.RegisteredState;

/**
 * Splits the canonical entries of one state into rows and cells. The format marks neither where a
 * map's key starts nor where a list's element ends, so those take the serializers that wrote them.
 */
abstract class StateImport {
    final int stateId;
    final int prefixBytes;
    final Session session;

    private StateImport(int stateId, int prefixBytes, Session session) {
        this.stateId = stateId;
        this.prefixBytes = prefixBytes;
        this.session = session;
    }

    static StateImport of(
            RegisteredState state,
            StateMetaInfoSnapshot written,
            TypeSerializer<?> keys,
            int prefixBytes,
            Session session) {
        switch (state.shape()) {
            case MAP:
                TypeSerializer<?> namespaces =
                        serializer(written, CommonSerializerKeys.NAMESPACE_SERIALIZER);
                return new Maps(state.id(), prefixBytes, session, keys, namespaces);
            case LIST:
                ListSerializer<?> lists =
                        (ListSerializer<?>)
                                serializer(written, CommonSerializerKeys.VALUE_SERIALIZER);
                return new Lists(state.id(), prefixBytes, session, lists.getElementSerializer());
            case TIMERS:
                return new Timers(state.id(), prefixBytes, session);
            default:
                return new Values(state.id(), prefixBytes, session);
        }
    }

    abstract void add(int keyGroup, byte[] key, byte[] value) throws IOException;

    final void startRow(int keyGroup, byte[] key, int rowEnd) {
        session.beginRow(stateId, keyGroup, key, prefixBytes, rowEnd);
    }

    private static TypeSerializer<?> serializer(
            StateMetaInfoSnapshot written, CommonSerializerKeys role) {
        return written.getTypeSerializerSnapshot(role).restoreSerializer();
    }

    private static final class Values extends StateImport {
        Values(int stateId, int prefixBytes, Session session) {
            super(stateId, prefixBytes, session);
        }

        @Override
        void add(int keyGroup, byte[] key, byte[] value) throws IOException {
            startRow(keyGroup, key, key.length);
            session.input().write(value);
            session.put();
        }
    }

    private static final class Timers extends StateImport {
        Timers(int stateId, int prefixBytes, Session session) {
            super(stateId, prefixBytes, session);
        }

        @Override
        void add(int keyGroup, byte[] key, byte[] value) throws IOException {
            startRow(keyGroup, key, key.length);
            session.addTimer();
        }
    }

    private static final class Lists extends StateImport {

        private final TypeSerializer<?> elements;
        private final DataInputDeserializer in = new DataInputDeserializer();

        Lists(int stateId, int prefixBytes, Session session, TypeSerializer<?> elements) {
            super(stateId, prefixBytes, session);
            this.elements = elements;
        }

        @Override
        void add(int keyGroup, byte[] key, byte[] value) throws IOException {
            in.setBuffer(value);
            while (in.available() > 0) {
                startRow(keyGroup, key, key.length);
                do {
                    int start = in.getPosition();
                    elements.deserialize(in);
                    session.addElement(value, start, in.getPosition());
                    // The delimiter, unless this was the last element.
                    in.skipBytes(1);
                } while (in.available() > 0 && !session.holdsPiece());
                session.append();
            }
            in.releaseArrays();
        }
    }

    private static final class Maps extends StateImport {
        private final TypeSerializer<?> keys;
        private final TypeSerializer<?> namespaces;
        private final boolean ambiguous;
        private final DataInputDeserializer in = new DataInputDeserializer();

        // A map's entries come together, and only the first needs deserializing.
        private byte[] previous = {};
        private int rowEnd;

        Maps(
                int stateId,
                int prefixBytes,
                Session session,
                TypeSerializer<?> keys,
                TypeSerializer<?> namespaces) {
            super(stateId, prefixBytes, session);
            this.keys = keys;
            this.namespaces = namespaces;
            this.ambiguous =
                    CompositeKeySerializationUtils.isAmbiguousKeyPossible(keys, namespaces);
        }

        @Override
        void add(int keyGroup, byte[] key, byte[] value) throws IOException {
            if (!isInPreviousRow(key)) {
                in.setBuffer(key, prefixBytes, key.length - prefixBytes);
                CompositeKeySerializationUtils.readKey(keys, in, ambiguous);
                CompositeKeySerializationUtils.readNamespace(namespaces, in, ambiguous);
                previous = key;
                rowEnd = in.getPosition();
            }
            startRow(keyGroup, key, rowEnd);
            session.input().write(key, rowEnd, key.length - rowEnd);
            session.endCell();
            // The heap backend writes something after the flag that says null.
            session.input().write(value, 0, value[0] == 0 ? value.length : 1);
            session.putCell();
        }

        private boolean isInPreviousRow(byte[] key) {
            if (rowEnd == 0 || key.length < rowEnd) {
                return false;
            }
            for (int i = rowEnd - 1; i >= 0; i--) {
                if (key[i] != previous[i]) {
                    return false;
                }
            }
            return true;
        }
    }
}
