package org.thalweg.scenario;

import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.api.common.typeutils.SimpleTypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.util.Preconditions;

/** A serializer of text that is not thread-safe: each instance belongs to its first user. */
public final class ConfinedSerializer extends TypeSerializer<String> {
    /** Every thread that has used any instance. */
    static final Set<Thread> USERS = ConcurrentHashMap.newKeySet();

    private static final long serialVersionUID = 1L;

    private final transient AtomicReference<Thread> owner = new AtomicReference<>();

    private void enter() {
        Thread current = Thread.currentThread();
        USERS.add(current);
        owner.compareAndSet(null, current);
        Preconditions.checkState(
                owner.get() == current, "The serializer of %s is used by %s", owner.get(), current);
    }

    @Override
    public void serialize(String text, DataOutputView target) throws IOException {
        enter();
        target.writeUTF(text);
    }

    @Override
    public String deserialize(DataInputView source) throws IOException {
        enter();
        return source.readUTF();
    }

    @Override
    public String deserialize(String reuse, DataInputView source) throws IOException {
        return deserialize(source);
    }

    @Override
    public void copy(DataInputView source, DataOutputView target) throws IOException {
        serialize(deserialize(source), target);
    }

    @Override
    public String copy(String text) {
        enter();
        return text;
    }

    @Override
    public String copy(String text, String reuse) {
        return copy(text);
    }

    @Override
    public TypeSerializer<String> duplicate() {
        return new ConfinedSerializer();
    }

    @Override
    public boolean isImmutableType() {
        return false;
    }

    @Override
    public String createInstance() {
        return "";
    }

    @Override
    public int getLength() {
        return -1;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof ConfinedSerializer;
    }

    @Override
    public int hashCode() {
        return 0;
    }

    @Override
    public TypeSerializerSnapshot<String> snapshotConfiguration() {
        return new Schema();
    }

    /** Public, for Flink to instantiate on restore. */
    public static final class Schema extends SimpleTypeSerializerSnapshot<String> {
        public Schema() {
            super(ConfinedSerializer::new);
        }
    }
}
