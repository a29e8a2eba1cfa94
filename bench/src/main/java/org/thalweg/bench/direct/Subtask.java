package org.thalweg.bench.direct;

import java.util.Collection;
import java.util.List;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.runtime.io.disk.iomanager.IOManagerAsync;
import org.apache.flink.runtime.operators.testutils.MockEnvironment;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyedStateBackendParametersImpl;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackendLoader;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.runtime.util.TestingTaskManagerRuntimeInfo;
import org.apache.flink.util.IOUtils;
import org.thalweg.bench.harness.Setup;

/** One subtask's keyed backend with no job around it, chosen and configured as a task would. */
public final class Subtask implements AutoCloseable {
    static final int KEY_GROUPS = 128;

    private final MockEnvironment environment;
    private final CloseableRegistry streams = new CloseableRegistry();
    private final CheckpointableKeyedStateBackend<Long> backend;

    public Subtask(Setup setup) throws Exception {
        this(setup, 0, 1, List.of());
    }

    /** Restores its share of a whole operator's handles. */
    Subtask(Setup setup, int index, int parallelism, Collection<KeyedStateHandle> handles)
            throws Exception {
        environment =
                MockEnvironment.builder()
                        .setManagedMemorySize(setup.budgetBytes() / parallelism)
                        .setMaxParallelism(KEY_GROUPS)
                        .setParallelism(parallelism)
                        .setSubtaskIndex(index)
                        .setIOManager(new IOManagerAsync(setup.localFolder().getPath()))
                        .setTaskManagerRuntimeInfo(
                                new TestingTaskManagerRuntimeInfo(
                                        setup.config(), setup.localFolder()))
                        .build();
        environment.setCheckpointStorageAccess(Checkpoints.storage(setup, environment.getJobID()));
        KeyGroupRange range =
                KeyGroupRangeAssignment.computeKeyGroupRangeForOperatorIndex(
                        KEY_GROUPS, parallelism, index);
        StateBackend factory =
                StateBackendLoader.loadStateBackendFromConfig(
                        setup.config(), Subtask.class.getClassLoader(), null);
        backend =
                factory.createKeyedStateBackend(
                        new KeyedStateBackendParametersImpl<>(
                                environment,
                                environment.getJobID(),
                                "bench_" + index,
                                LongSerializer.INSTANCE,
                                KEY_GROUPS,
                                range,
                                environment.getTaskKvStateRegistry(),
                                TtlTimeProvider.DEFAULT,
                                new UnregisteredMetricsGroup(),
                                (metric, value) -> {},
                                handles.stream()
                                        .map(handle -> handle.getIntersection(range))
                                        .filter(share -> share != null)
                                        .toList(),
                                streams,
                                1.0));
    }

    public CheckpointableKeyedStateBackend<Long> backend() {
        return backend;
    }

    public <S extends State> S state(StateDescriptor<S, ?> descriptor) throws Exception {
        return backend.getPartitionedState(
                VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE, descriptor);
    }

    boolean owns(long key) {
        return backend.getKeyGroupRange()
                .contains(KeyGroupRangeAssignment.assignToKeyGroup(key, KEY_GROUPS));
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(streams, backend, backend::dispose, environment);
    }
}
