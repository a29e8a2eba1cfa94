package org.thalweg.state;

import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.RegisteredStateMetaInfoBase;
import org.thalweg.engine.Shape;

/** A state or timer queue that the store holds, whether the job has declared it or not. */
public final class RegisteredState {
    private final int id;
    private final Shape shape;
    private RegisteredStateMetaInfoBase metaInfo;

    RegisteredState(int id, Shape shape, RegisteredStateMetaInfoBase metaInfo) {
        this.id = id;
        this.shape = shape;
        this.metaInfo = metaInfo;
    }

    public String name() {
        return metaInfo.getName();
    }

    /** The engine's id for it, valid in this store only. */
    public int id() {
        return id;
    }

    public Shape shape() {
        return shape;
    }

    /**
     * The serializers of the stored bytes; for the task thread only. A key/value state's also has
     * its snapshot transformer, which for lists and maps works on one element or value.
     */
    public RegisteredStateMetaInfoBase metaInfo() {
        return metaInfo;
    }

    /** The meta info of a state that is not a timer queue. */
    @SuppressWarnings("unchecked")
    <N, V> RegisteredKeyValueStateBackendMetaInfo<N, V> keyValueMetaInfo() {
        return (RegisteredKeyValueStateBackendMetaInfo<N, V>) metaInfo;
    }

    /** Lets the serializers be registered once more, as the changelog needs after its replay. */
    public void allowSerializerUpgrades() {
        metaInfo = metaInfo.withSerializerUpgradesAllowed();
    }
}
