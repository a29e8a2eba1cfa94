package org.thalweg.cluster;

import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.thalweg.testing.Backend;

/** A Flink cluster in this process, on which one {@link LedgerJob} after another runs. */
final class Cluster implements AutoCloseable {
    private final Configuration configuration;
    private final MiniCluster cluster;
    private final Path folder;

    /** {@code settings} apply to the cluster and to its jobs. */
    Cluster(Path folder, Map<String, String> settings) throws Exception {
        this.folder = folder;
        configuration =
                Configuration.fromMap(
                        Map.of(
                                "rest.bind-address", "127.0.0.1",
                                "rest.bind-port", "0",
                                "io.tmp.dirs", folder.resolve("tmp").toString(),
                                "execution.checkpointing.dir", uri("checkpoints"),
                                // The tests trigger checkpoints themselves.
                                "execution.checkpointing.interval", "1000 h",
                                "execution.checkpointing.data-inline-threshold", "1 kb",
                                "execution.checkpointing.externalized-checkpoint-retention",
                                        "RETAIN_ON_CANCELLATION",
                                "restart-strategy.type", "fixed-delay",
                                "restart-strategy.fixed-delay.attempts", "100",
                                "restart-strategy.fixed-delay.delay", "0 s"));
        configuration.setString("execution.buffer-timeout.interval", "2 ms");
        settings.forEach(configuration::setString);
        cluster =
                new MiniCluster(
                        new MiniClusterConfiguration.Builder()
                                .setConfiguration(configuration)
                                .setCommonBindAddress("127.0.0.1")
                                .setNumSlotsPerTaskManager(4)
                                .build());
        cluster.start();
    }

    LedgerJob start(Backend backend, int parallelism) throws Exception {
        return submit(backend, parallelism, Map.of());
    }

    LedgerJob restore(Backend backend, int parallelism, Path snapshot, String claimMode)
            throws Exception {
        return submit(
                backend,
                parallelism,
                Map.of(
                        "execution.state-recovery.path",
                        snapshot.toUri().toString(),
                        "execution.state-recovery.claim-mode",
                        claimMode));
    }

    @Override
    public void close() throws Exception {
        cluster.close();
    }

    private LedgerJob submit(Backend backend, int parallelism, Map<String, String> recovery)
            throws Exception {
        Configuration job = new Configuration(configuration);
        job.addAll(backend.configuration());
        recovery.forEach(job::setString);
        return new LedgerJob(cluster, job, backend, parallelism, uri("savepoints"));
    }

    private String uri(String name) {
        return folder.resolve(name).toUri().toString();
    }
}
