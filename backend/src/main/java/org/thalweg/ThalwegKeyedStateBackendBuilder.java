package org.thalweg;

import org.apache.flink.runtime.state.BackendBuildingException;
import org.apache.flink.runtime.state.StateBackend.KeyedStateBackendParameters;
import org.apache.flink.runtime.state.StateSerializerProvider;
import org.thalweg.ThalwegOptions.RestoreMode;
import org.thalweg.line.Tracking;
import org.thalweg.restore.Restore;
import org.thalweg.settings.ThalwegSettings;
import org.thalweg.snapshot.Snapshots;
import org.thalweg.state.CurrentKey;
import org.thalweg.state.StatePolicy;

/** Opens and restores one keyed backend. A failed attempt leaves nothing, so Flink can retry. */
final class ThalwegKeyedStateBackendBuilder<K> {
    private final KeyedStateBackendParameters<K> parameters;
    private final ThalwegSettings settings;
    private final Tracking tracking;

    ThalwegKeyedStateBackendBuilder(
            KeyedStateBackendParameters<K> parameters,
            ThalwegSettings settings,
            Tracking tracking) {
        this.parameters = parameters;
        this.settings = settings;
        this.tracking = tracking;
    }

    ThalwegKeyedStateBackend<K> build() throws BackendBuildingException {
        try {
            BackendResources resources = new BackendResources(parameters, settings);
            try {
                return restore(resources);
            } catch (Throwable failure) {
                resources.close();
                throw failure;
            }
        } catch (BackendBuildingException e) {
            throw e;
        } catch (Exception e) {
            throw new BackendBuildingException("Thalweg could not start: " + e.getMessage(), e);
        }
    }

    private ThalwegKeyedStateBackend<K> restore(BackendResources resources) throws Exception {
        StatePolicy policy =
                new StatePolicy(
                        resources.store,
                        parameters.getOperatorIdentifier(),
                        parameters.getKeySerializer(),
                        settings);
        // Cells that come from a savepoint need their expiry before the job declares the state.
        resources.registry.subscribe(policy::prepare);

        StateSerializerProvider<K> keySerializers =
                StateSerializerProvider.fromNewRegisteredSerializer(parameters.getKeySerializer());
        long generation =
                new Restore<>(
                                parameters,
                                resources.store,
                                resources.registry,
                                resources.remote,
                                keySerializers,
                                resources.folder.scratch())
                        .run(settings.restoreMode() == RestoreMode.LAZY);
        resources.reportMetrics(parameters, settings);

        CurrentKey<K> key =
                new CurrentKey<>(
                        resources.session,
                        keySerializers.currentSchemaSerializer(),
                        parameters.getKeyGroupRange(),
                        parameters.getNumberOfKeyGroups());
        Snapshots<K> snapshots =
                new Snapshots<>(
                        parameters,
                        resources.store,
                        resources.registry,
                        resources.remote,
                        resources.pins,
                        key.serializer(),
                        resources.cancellation,
                        settings.incremental(),
                        generation);
        return new ThalwegKeyedStateBackend<>(
                parameters, tracking, resources, key, policy, settings.heapListBytes(), snapshots);
    }
}
