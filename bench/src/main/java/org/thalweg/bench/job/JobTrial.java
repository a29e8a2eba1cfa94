package org.thalweg.bench.job;

import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.checkpoint.AbstractCheckpointStats;
import org.apache.flink.runtime.checkpoint.CheckpointStatsSnapshot;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.function.ThrowingConsumer;
import org.thalweg.bench.harness.BenchOptions;
import org.thalweg.bench.harness.Figure;
import org.thalweg.bench.harness.Outcome;
import org.thalweg.bench.harness.Setup;
import org.thalweg.bench.harness.Span;
import org.thalweg.bench.harness.Trial;

/**
 * Runs a planned job on an embedded cluster. The span is from its submission to its result, which
 * comes after the checkpoint that Flink takes at the end of the input.
 *
 * @param primer a job of one record, run first, that loads Flink's classes and the native library
 */
public record JobTrial(JobGraph primer, JobGraph job) implements Trial {
    private static final String LOOPBACK = "127.0.0.1";

    public static JobTrial plan(
            Setup setup, ThrowingConsumer<StreamExecutionEnvironment, Exception> definition)
            throws Exception {
        return new JobTrial(graph(setup, JobTrial::definePrimer), graph(setup, definition));
    }

    private static JobGraph graph(
            Setup setup, ThrowingConsumer<StreamExecutionEnvironment, Exception> definition)
            throws Exception {
        Configuration config = new Configuration(setup.config());
        if (config.get(BenchOptions.FAIL_MIDWAY)) {
            config.setString("restart-strategy.type", "fixed-delay");
            config.setString("restart-strategy.fixed-delay.attempts", "1");
            config.setString("restart-strategy.fixed-delay.delay", "10ms");
        }
        StreamExecutionEnvironment env = new StreamExecutionEnvironment(config);
        definition.accept(env);
        return env.getStreamGraph().getJobGraph();
    }

    private static void definePrimer(StreamExecutionEnvironment env) {
        Digest.attach(env.fromSequence(1, 1).keyBy(n -> n, Types.LONG).sum(0), n -> n);
    }

    @Override
    public Outcome run(Setup setup) throws Exception {
        try (MiniCluster cluster = new MiniCluster(clusterOf(setup))) {
            cluster.start();
            execute(cluster, primer);

            Span span = new Span();
            JobExecutionResult result = execute(cluster, job);
            CheckpointStatsSnapshot stats =
                    cluster.getArchivedExecutionGraph(job.getJobID())
                            .get()
                            .getCheckpointStatsSnapshot();
            List<AbstractCheckpointStats> completed =
                    stats.getHistory().getCheckpoints().stream()
                            .filter(checkpoint -> checkpoint.getStatus().isCompleted())
                            .toList();
            long uploaded =
                    completed.stream()
                            .mapToLong(AbstractCheckpointStats::getCheckpointedSize)
                            .sum();
            Map<Figure, Double> figures = span.figures(uploaded);

            figures.put(Figure.CHECKPOINTS, (double) completed.size());
            figures.put(Figure.SYNC_P99_MILLIS, syncP99Millis(completed));
            long restores = stats.getCounts().getNumberOfRestoredCheckpoints();
            if (restores > 0) {
                figures.put(Figure.RESTORES, (double) restores);
            }
            for (Figure figure : Figure.values()) {
                if (result.getAllAccumulatorResults().get(figure.name()) instanceof Double value) {
                    figures.put(figure, value);
                }
            }
            return new Outcome(Digest.of(result), figures);
        }
    }

    private static JobExecutionResult execute(MiniCluster cluster, JobGraph graph)
            throws Exception {
        cluster.submitJob(graph).get();
        return cluster.requestJobResult(graph.getJobID())
                .get()
                .toJobExecutionResult(JobTrial.class.getClassLoader());
    }

    /** Of each checkpoint's slowest subtask. Flink counts whole milliseconds, so 1 is the least. */
    private static double syncP99Millis(List<AbstractCheckpointStats> checkpoints) {
        return checkpoints.stream()
                .mapToDouble(
                        checkpoint ->
                                checkpoint.getAllTaskStateStats().stream()
                                        .map(task -> task.getSummaryStats())
                                        .map(task -> task.getSyncCheckpointDurationStats())
                                        .map(millis -> millis.getMaximum())
                                        .reduce(1L, Math::max))
                .sorted()
                .skip(checkpoints.size() * 99L / 100)
                .findFirst()
                .orElse(1);
    }

    private static MiniClusterConfiguration clusterOf(Setup setup) {
        Configuration config = new Configuration(setup.config());
        for (String key :
                List.of(
                        "rest.address",
                        "rest.bind-address",
                        "jobmanager.bind-host",
                        "taskmanager.host",
                        "taskmanager.bind-host")) {
            config.setString(key, LOOPBACK);
        }
        config.setString("rest.bind-port", "0");
        config.setString("security.delegation.tokens.enabled", "false");
        config.setString("web.checkpoints.history", "100000");
        return new MiniClusterConfiguration.Builder()
                .setConfiguration(config)
                .setCommonBindAddress(LOOPBACK)
                .setNumSlotsPerTaskManager(setup.parallelism())
                .build();
    }
}
