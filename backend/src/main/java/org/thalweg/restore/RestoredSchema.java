package org.thalweg.restore;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.runtime.state.StateSerializerProvider;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.util.StateMigrationException;
import org.thalweg.state.RegisteredState;
import org.thalweg.state.StateRegistry;

/** Takes in the serializer snapshots of each handle: the key's, and those of its states. */
final class RestoredSchema<K> {
    private final StateSerializerProvider<K> keys;
    private final StateRegistry states;

    RestoredSchema(StateSerializerProvider<K> keys, StateRegistry states) {
        this.keys = keys;
        this.states = states;
    }

    /** Stored keys decide key groups and hashes, so they are never migrated. */
    void checkKeys(TypeSerializerSnapshot<K> restored) throws StateMigrationException {
        if (keys.getPreviousSerializerSnapshot() != null) {
            return;
        }
        TypeSerializer<K> current = keys.currentSchemaSerializer();
        TypeSerializerSchemaCompatibility<K> compatibility =
                keys.setPreviousSerializerSnapshotForRestoredState(restored);
        if (compatibility.isCompatibleAfterMigration() || compatibility.isIncompatible()) {
            throw new StateMigrationException(
                    "The new key serializer ("
                            + current
                            + ") must be compatible with the previous key serializer ("
                            + keys.previousSchemaSerializer()
                            + ").");
        }
    }

    /** The job's key serializer, as reconfigured for the restored keys once they are checked. */
    TypeSerializer<K> keySerializer() {
        return keys.currentSchemaSerializer();
    }

    /** The state is kept from now on, whether or not the job registers it. */
    RegisteredState state(StateMetaInfoSnapshot metaInfo) {
        return states.restore(metaInfo);
    }
}
