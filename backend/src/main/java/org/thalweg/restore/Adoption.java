package org.thalweg.restore;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateBackendOptions;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.FullSnapshotResources;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyValueStateIterator;
import org.apache.flink.runtime.state.KeyedStateBackendParametersImpl;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackend.KeyedStateBackendParameters;
import org.apache.flink.runtime.state.StateBackendLoader;
import org.apache.flink.util.IOUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes over a checkpoint or native savepoint of one of Flink's own backends. That backend restores
 * it, as it would for a job, and its canonical entries stream into the import. The source is only
 * read, and no checkpoint of Thalweg's refers to any of its files.
 */
final class Adoption<K> {
    private static final Logger LOG = LoggerFactory.getLogger(Adoption.class);

    /** A job on Thalweg may have far less heap than its state took before. */
    private static final int HEAP_SLICES = 32;

    private final KeyedStateBackendParameters<K> parameters;
    private final RestoredSchema<K> schema;
    private final CanonicalImport<K> entries;
    private final Path scratch;

    Adoption(
            KeyedStateBackendParameters<K> parameters,
            RestoredSchema<K> schema,
            CanonicalImport<K> entries,
            Path scratch) {
        this.parameters = parameters;
        this.schema = schema;
        this.entries = entries;
        this.scratch = scratch;
    }

    void fromRocksDb(KeyedStateHandle handle, KeyGroupRange keyGroups) throws IOException {
        Configuration config = new Configuration();
        // The slot's managed memory is Thalweg's by now, and one pass needs little.
        config.setString("state.backend.rocksdb.memory.fixed-per-slot", "32mb");
        try {
            StateBackend backend = load("rocksdb", config, keyGroups);
            // RocksDB's option would split the path at the ':' in a TaskManager's default folder.
            backend.getClass()
                    .getMethod("setDbStoragePath", String.class)
                    .invoke(backend, scratch.toAbsolutePath().toString());
            copy(backend, handle, keyGroups);
        } catch (Exception | LinkageError e) {
            throw failure("RocksDB", e);
        }
    }

    void fromHeap(KeyGroupsStateHandle handle, KeyGroupRange keyGroups) throws IOException {
        int step = (keyGroups.getNumberOfKeyGroups() + HEAP_SLICES - 1) / HEAP_SLICES;
        int last = keyGroups.getEndKeyGroup();
        try {
            StateBackend backend = load("hashmap", new Configuration(), keyGroups);
            for (int first = keyGroups.getStartKeyGroup(); first <= last; first += step) {
                KeyGroupRange slice = KeyGroupRange.of(first, Math.min(first + step - 1, last));
                try (BufferedHandle buffered =
                        new BufferedHandle(handle, slice, parameters.getCancelStreamRegistry())) {
                    copy(backend, buffered, slice);
                }
            }
        } catch (Exception e) {
            throw failure("heap", e);
        }
    }

    private StateBackend load(String name, Configuration config, KeyGroupRange keyGroups)
            throws Exception {
        LOG.info(
                "[THALWEG] {} imports key groups {} from a checkpoint of Flink's {} backend.",
                parameters.getOperatorIdentifier(),
                keyGroups.prettyPrintInterval(),
                name);
        config.set(StateBackendOptions.STATE_BACKEND, name);
        return StateBackendLoader.loadStateBackendFromConfig(
                config, parameters.getEnv().getUserCodeClassLoader().asClassLoader(), null);
    }

    private void copy(StateBackend backend, KeyedStateHandle handle, KeyGroupRange keyGroups)
            throws Exception {
        CheckpointableKeyedStateBackend<K> source =
                backend.createKeyedStateBackend(
                        new KeyedStateBackendParametersImpl<>(
                                parameters.getEnv(),
                                parameters.getJobID(),
                                parameters.getOperatorIdentifier(),
                                schema.keySerializer(),
                                parameters.getNumberOfKeyGroups(),
                                keyGroups,
                                parameters.getKvStateRegistry(),
                                parameters.getTtlTimeProvider(),
                                new UnregisteredMetricsGroup(),
                                Collections.singleton(handle),
                                parameters.getCancelStreamRegistry()));
        try {
            copy(source.savepoint().getSnapshotResources());
        } finally {
            IOUtils.closeQuietly(source);
            source.dispose();
        }
    }

    private void copy(FullSnapshotResources<K> savepoint) throws Exception {
        try (KeyValueStateIterator each = savepoint.createKVStateIterator()) {
            schema.checkKeys(savepoint.getKeySerializer().snapshotConfiguration());
            entries.start(savepoint.getMetaInfoSnapshots());
            for (; each.isValid(); each.next()) {
                entries.add(each.keyGroup(), each.kvStateId(), each.key(), each.value());
            }
        } finally {
            savepoint.release();
        }
    }

    private static IOException failure(String backend, Throwable cause) {
        return new IOException(
                "Could not import this checkpoint through Flink's "
                        + backend
                        + " backend; it is left as it was. If the cause below cannot be mended,"
                        + " take a canonical savepoint with the backend that wrote it, and restore"
                        + " from that.",
                cause);
    }
}
