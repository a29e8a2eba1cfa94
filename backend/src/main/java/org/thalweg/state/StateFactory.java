package org.thalweg.state;

import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializerSnapshot;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.StateSnapshotTransformer.StateSnapshotTransformFactory;
import org.apache.flink.runtime.state.internal.InternalKvState;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.util.FlinkRuntimeException;
import org.apache.flink.util.StateMigrationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.thalweg.engine.Shape;
import org.thalweg.text.Printable;

/** Makes the states that a job declares, and migrates restored ones to their new serializers. */
public final class StateFactory<K> {
    private static final Logger LOG = LoggerFactory.getLogger(StateFactory.class);

    private final StateContext<K> context;
    private final StateRegistry registry;
    private final StatePolicy policy;
    private final TtlTimeProvider time;
    private final Map<String, RowState<K, ?, ?>> states = new HashMap<>();

    public StateFactory(
            StateContext<K> context,
            StateRegistry registry,
            StatePolicy policy,
            TtlTimeProvider time) {
        this.context = context;
        this.registry = registry;
        this.policy = policy;
        this.time = time;
    }

    /**
     * Returns the one object that stands for this state.
     *
     * @param provisional whether the changelog declares it for its replay, before the job does
     */
    @SuppressWarnings("unchecked")
    public <N, V> InternalKvState<K, N, V> declare(
            TypeSerializer<N> namespaceSerializer,
            StateDescriptor<?, V> descriptor,
            StateSnapshotTransformFactory<?> transformer,
            boolean provisional)
            throws StateMigrationException {
        RegisteredState state = registry.find(descriptor.getName());
        if (state == null) {
            state =
                    registry.add(
                            new RegisteredKeyValueStateBackendMetaInfo<>(
                                    descriptor.getType(),
                                    descriptor.getName(),
                                    namespaceSerializer,
                                    descriptor.getSerializer()));
        } else {
            evolve(state, namespaceSerializer, descriptor);
        }
        RegisteredKeyValueStateBackendMetaInfo<N, V> metaInfo = state.keyValueMetaInfo();
        Declaration<N, V> declaration =
                new Declaration<>(
                        descriptor,
                        metaInfo.getNamespaceSerializer(),
                        metaInfo.getStateSerializer());
        if (provisional) {
            state.allowSerializerUpgrades();
        } else {
            policy.apply(state, descriptor.getTtlConfig());
        }
        state.keyValueMetaInfo()
                .updateSnapshotTransformFactory(
                        (StateSnapshotTransformFactory<Object>) transformer);

        int id = state.id();
        RowState<K, N, V> object =
                (RowState<K, N, V>)
                        states.computeIfAbsent(state.name(), name -> create(descriptor, id));
        object.declare(declaration);
        return object;
    }

    private RowState<K, ?, ?> create(StateDescriptor<?, ?> descriptor, int id) {
        switch (descriptor.getType()) {
            case VALUE:
                return new ThalwegValueState<>(context, id);
            case LIST:
                return new ThalwegListState<>(context, id);
            case MAP:
                return new ThalwegMapState<>(context, id);
            case REDUCING:
                return new ThalwegReducingState<>(context, id);
            case AGGREGATING:
                return new ThalwegAggregatingState<>(context, id);
            default:
                throw new FlinkRuntimeException(
                        "Thalweg has no state of the kind " + descriptor.getClass().getName());
        }
    }

    private <N, V> void evolve(
            RegisteredState state,
            TypeSerializer<N> namespaceSerializer,
            StateDescriptor<?, V> descriptor)
            throws StateMigrationException {
        if (state.shape() == Shape.TIMERS) {
            throw refusal(state, "Its name is that of a timer queue.");
        }
        RegisteredKeyValueStateBackendMetaInfo<N, V> metaInfo = state.keyValueMetaInfo();
        TypeSerializer<N> previousNamespace = metaInfo.getNamespaceSerializer();
        TypeSerializerSchemaCompatibility<N> namespaces =
                metaInfo.updateNamespaceSerializer(namespaceSerializer);
        if (namespaces.isIncompatible() || namespaces.isCompatibleAfterMigration()) {
            throw refusal(
                    state,
                    String.format(
                            "The new namespace serializer (%s) must be compatible with the old"
                                    + " namespace serializer (%s).",
                            namespaceSerializer, previousNamespace));
        }
        metaInfo.checkStateMetaInfo(descriptor);

        TypeSerializer<V> previous = metaInfo.getStateSerializer();
        TypeSerializerSchemaCompatibility<V> values =
                metaInfo.updateStateSerializer(descriptor.getSerializer());
        if (values.isIncompatible()) {
            throw refusal(
                    state,
                    String.format(
                            "The new state serializer (%s) must not be incompatible with the old"
                                    + " state serializer (%s).",
                            descriptor.getSerializer(), previous));
        }
        if (values.isCompatibleAfterMigration()) {
            if (state.shape() == Shape.MAP && mapKeysChanged(metaInfo)) {
                throw refusal(
                        state,
                        "The key schema of a MapState has changed; only its values can evolve.");
            }
            LOG.info("Migrating the state '{}' to its new serializer.", Printable.of(state.name()));
            policy.prepare(state);
            new ValueMigration(context, state, time, previous, metaInfo.getStateSerializer()).run();
        }
    }

    @SuppressWarnings("unchecked")
    private static <UK> boolean mapKeysChanged(RegisteredKeyValueStateBackendMetaInfo<?, ?> map) {
        MapSerializerSnapshot<UK, ?> previous =
                (MapSerializerSnapshot<UK, ?>) map.getPreviousStateSerializerSnapshot();
        TypeSerializerSnapshot<UK> keys =
                ((MapSerializer<UK, ?>) map.getStateSerializer())
                        .getKeySerializer()
                        .snapshotConfiguration();
        return previous == null
                || !keys.resolveSchemaCompatibility(previous.getKeySerializerSnapshot())
                        .isCompatibleAsIs();
    }

    private static StateMigrationException refusal(RegisteredState state, String reason) {
        return new StateMigrationException(
                "Cannot restore the state '" + state.name() + "'. " + reason);
    }
}
