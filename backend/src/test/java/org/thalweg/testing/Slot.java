package org.thalweg.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.runtime.io.disk.iomanager.IOManager;
import org.apache.flink.runtime.io.disk.iomanager.IOManagerAsync;
import org.apache.flink.runtime.memory.MemoryManager;
import org.apache.flink.runtime.operators.testutils.MockEnvironment;
import org.apache.flink.runtime.operators.testutils.MockEnvironmentBuilder;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyedStateBackendParametersImpl;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.storage.JobManagerCheckpointStorage;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.runtime.util.TestingTaskManagerRuntimeInfo;
import org.apache.flink.util.Preconditions;

/**
 * A task slot without a cluster: its keyed backends share managed memory, a local folder and a TTL
 * clock. Closing it disposes them, and fails if managed memory is still held.
 */
public final class Slot implements AutoCloseable {
    public static final int KEY_GROUPS = 128;

    private final JobID job = new JobID();
    private final ManualClock clock = new ManualClock();
    private final List<AbstractKeyedStateBackend<?>> running = new CopyOnWriteArrayList<>();
    private final StateBackend stateBackend;
    private final Configuration settings;
    private final Path localFolder;
    private final MemoryManager memory;
    private final IOManager io;

    /** A slot with 64 MiB of managed memory and default settings. */
    public Slot(Backend backend, Path parentFolder) throws IOException {
        this(backend, parentFolder, 64, new Configuration());
    }

    public Slot(Backend backend, Path parentFolder, int managedMebibytes, Configuration settings)
            throws IOException {
        this.stateBackend = backend.load(settings);
        this.settings = settings;
        this.localFolder = Files.createTempDirectory(parentFolder, "slot-");
        this.memory =
                MemoryManager.create(
                        (long) managedMebibytes << 20, MemoryManager.DEFAULT_PAGE_SIZE);
        this.io = new IOManagerAsync(localFolder.toString());
    }

    public ManualClock clock() {
        return clock;
    }

    /** The TaskManager's working folder, where backends keep their files by default. */
    public Path localFolder() {
        return localFolder;
    }

    /** Describes a backend, which unless told otherwise is empty and owns every key group. */
    public <K> Opener<K> backend(TypeSerializer<K> keySerializer) {
        return new Opener<>(keySerializer);
    }

    /** Ends a backend as a finishing task does. */
    public void dispose(AbstractKeyedStateBackend<?> backend) throws IOException {
        running.remove(backend);
        backend.dispose();
        backend.close();
    }

    @Override
    public void close() throws Exception {
        for (AbstractKeyedStateBackend<?> backend : running) {
            dispose(backend);
        }
        io.close();
        Preconditions.checkState(memory.verifyEmpty(), "Managed memory is still reserved");
        memory.shutdown();
    }

    /** What a task tells its state backend. */
    public final class Opener<K> {
        private final TypeSerializer<K> keySerializer;
        private final MockEnvironmentBuilder environment = MockEnvironment.builder();
        private String operator = "operator";
        private int keyGroups = KEY_GROUPS;
        private KeyGroupRange range = new KeyGroupRange(0, KEY_GROUPS - 1);
        private Collection<KeyedStateHandle> handles = List.of();
        private MetricGroup metrics = new UnregisteredMetricsGroup();
        private CloseableRegistry cancellation = new CloseableRegistry();
        private TtlTimeProvider time = clock;

        private Opener(TypeSerializer<K> keySerializer) {
            this.keySerializer = keySerializer;
        }

        public Opener<K> operator(String identifier) {
            operator = identifier;
            return this;
        }

        public Opener<K> keyGroups(int total, KeyGroupRange owned) {
            keyGroups = total;
            range = owned;
            return this;
        }

        /** Owns the key groups that Flink gives this subtask. */
        public Opener<K> subtask(int index, int parallelism, int maxParallelism) {
            environment
                    .setSubtaskIndex(index)
                    .setParallelism(parallelism)
                    .setMaxParallelism(maxParallelism);
            return keyGroups(
                    maxParallelism,
                    KeyGroupRangeAssignment.computeKeyGroupRangeForOperatorIndex(
                            maxParallelism, parallelism, index));
        }

        /** Takes the handles of all subtasks; the backend gets those that meet its key groups. */
        public Opener<K> restoring(Collection<KeyedStateHandle> snapshot) {
            handles = snapshot;
            return this;
        }

        public Opener<K> metrics(MetricGroup group) {
            metrics = group;
            return this;
        }

        /** Flink closes this registry, from another thread, to cancel the task. */
        public Opener<K> cancelledBy(CloseableRegistry registry) {
            cancellation = registry;
            return this;
        }

        /** Has TTL follow the system's clock, as in a real job, and not the slot's. */
        public Opener<K> systemTime() {
            time = TtlTimeProvider.DEFAULT;
            return this;
        }

        /** For the user's class loader, local recovery and the like. */
        public Opener<K> environment(Consumer<MockEnvironmentBuilder> change) {
            change.accept(environment);
            return this;
        }

        public AbstractKeyedStateBackend<K> open() throws Exception {
            MockEnvironment task =
                    environment
                            .setJobID(job)
                            .setMemoryManager(memory)
                            .setIOManager(io)
                            .setTaskManagerRuntimeInfo(
                                    new TestingTaskManagerRuntimeInfo(
                                            settings, localFolder.toFile()))
                            .build();
            task.setCheckpointStorageAccess(
                    new JobManagerCheckpointStorage().createCheckpointStorage(job));
            List<KeyedStateHandle> assigned =
                    handles.stream()
                            .map(handle -> handle.getIntersection(range))
                            .filter(Objects::nonNull)
                            .toList();
            AbstractKeyedStateBackend<K> backend =
                    (AbstractKeyedStateBackend<K>)
                            stateBackend.createKeyedStateBackend(
                                    new KeyedStateBackendParametersImpl<>(
                                            task,
                                            job,
                                            operator,
                                            keySerializer,
                                            keyGroups,
                                            range,
                                            task.getTaskKvStateRegistry(),
                                            time,
                                            metrics,
                                            assigned,
                                            cancellation));
            running.add(backend);
            return backend;
        }
    }
}
