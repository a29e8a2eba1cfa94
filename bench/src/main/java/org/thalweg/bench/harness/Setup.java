package org.thalweg.bench.harness;

import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.TaskManagerOptions;

/** Everything that one measurement runs under: a backend, the settings, and a folder of its own. */
public record Setup(Backend backend, Configuration config, File folder) implements Serializable {
    public static final String BUDGET = TaskManagerOptions.MANAGED_MEMORY_SIZE.key();
    public static final String PARALLELISM = CoreOptions.DEFAULT_PARALLELISM.key();
    public static final String CHECKPOINT_INTERVAL = "execution.checkpointing.interval";

    private static final Map<String, String> COMMON =
            Map.ofEntries(
                    Map.entry(BUDGET, "512m"),
                    Map.entry(PARALLELISM, "1"),
                    Map.entry(CHECKPOINT_INTERVAL, "10s"),
                    // As in the configuration that Nexmark publishes for Flink.
                    Map.entry("execution.checkpointing.incremental", "true"),
                    // A failure must end a measurement, not lengthen it.
                    Map.entry("restart-strategy.type", "none"));

    /** Lays the workload's settings over the common ones and the backend's, and the user's last. */
    public static Setup of(Workload workload, Backend backend, Conditions conditions, Path folder)
            throws IOException {
        long size = conditions.sizeOf(workload);
        Map<String, String> chosen = new HashMap<>(COMMON);
        chosen.put(BenchOptions.SIZE.key(), Long.toString(size));
        chosen.put("io.tmp.dirs", Files.createDirectories(folder.resolve("local")).toString());
        chosen.put("execution.checkpointing.dir", folder.resolve("checkpoints").toUri().toString());
        chosen.putAll(workload.settings().apply(size));
        chosen.putAll(conditions.settings());

        Setup setup = new Setup(backend, Configuration.fromMap(chosen), folder.toFile());
        backend.settings(setup.budgetBytes() / setup.parallelism())
                .forEach(
                        (key, value) ->
                                setup.config.setString(key, chosen.getOrDefault(key, value)));
        return setup;
    }

    public long size() {
        return config.get(BenchOptions.SIZE);
    }

    public long seed() {
        return config.get(BenchOptions.SEED);
    }

    public int parallelism() {
        return config.get(CoreOptions.DEFAULT_PARALLELISM);
    }

    /** The managed memory of all slots together. */
    public long budgetBytes() {
        return config.get(TaskManagerOptions.MANAGED_MEMORY_SIZE).getBytes();
    }

    /** Where backends keep their local files. */
    public File localFolder() {
        return new File(config.get(CoreOptions.TMP_DIRS));
    }
}
