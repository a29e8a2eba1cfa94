package org.thalweg.state;

import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.InternalKeyContextImpl;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.util.FlinkRuntimeException;
import org.apache.flink.util.Preconditions;
import org.thalweg.engine.Session;

/** The key of the record at hand. It is serialized once, and stays in the session's input. */
public final class CurrentKey<K> extends InternalKeyContextImpl<K> {
    private final Session session;
    private final TypeSerializer<K> serializer;
    private final boolean immutable;
    private boolean serialized;

    public CurrentKey(
            Session session,
            TypeSerializer<K> serializer,
            KeyGroupRange keyGroups,
            int numberOfKeyGroups) {
        super(keyGroups, numberOfKeyGroups);
        this.session = session;
        this.serializer = serializer;
        this.immutable = serializer.isImmutableType();
    }

    @Override
    public void setCurrentKey(K key) {
        super.setCurrentKey(key);
        serialized = false;
        // The job may change a mutable key before it first touches state.
        if (!immutable && key != null) {
            serialize();
        }
    }

    public TypeSerializer<K> serializer() {
        return serializer;
    }

    /** Begins an operation whose input starts with the key. */
    void beginOperation() {
        if (serialized) {
            session.begin();
        } else {
            serialize();
        }
    }

    private void serialize() {
        K key =
                Preconditions.checkNotNull(
                        getCurrentKey(),
                        "No key set. This method should not be called outside of a keyed context.");
        session.dropPrefix();
        session.begin();
        try {
            serializer.serialize(key, session.input());
        } catch (IOException e) {
            throw new FlinkRuntimeException("Could not serialize the key.", e);
        }
        session.keepAsPrefix();
        serialized = true;
    }
}
