package org.thalweg.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.TestableKeyedStateBackend;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.KeyedProcessOperator;
import org.thalweg.ThalwegKeyedStateBackend;
import org.thalweg.testing.Backend;

/** A running job that feeds {@link GatedNumbers} to a {@link Ledger}. One runs at a time. */
final class LedgerJob {
    /** The keyed backends of the present attempt. */
    private static final List<KeyedStateBackend<?>> BACKENDS = new CopyOnWriteArrayList<>();

    private final MiniCluster cluster;
    private final JobID id;
    private final String savepoints;
    private int plannedFailures;

    LedgerJob(
            MiniCluster cluster,
            Configuration configuration,
            Backend backend,
            int parallelism,
            String savepoints)
            throws Exception {
        this.cluster = cluster;
        this.savepoints = savepoints;
        BACKENDS.clear();
        Ledger.STATEMENTS.clear();
        GatedNumbers.closeGate();

        StreamExecutionEnvironment env = new StreamExecutionEnvironment(configuration);
        env.fromSource(new GatedNumbers(), WatermarkStrategy.noWatermarks(), "numbers")
                .uid("numbers")
                .setParallelism(1)
                .keyBy(Ledger::keyOf, Types.STRING)
                .transform("ledger", Types.VOID, new WatchedOperator())
                .uid("ledger")
                .setParallelism(parallelism);
        JobGraph graph = env.getStreamGraph().getJobGraph();
        graph.setSavepointRestoreSettings(
                SavepointRestoreSettings.fromConfiguration(configuration));
        id = graph.getJobID();
        cluster.submitJob(graph).get();
        awaitSource();
        String expected = backend.name();
        assertThat(BACKENDS)
                .hasSize(parallelism)
                .allSatisfy(
                        each ->
                                assertThat(each.getClass().getSimpleName())
                                        .startsWithIgnoringCase(expected));
    }

    /** One of Thalweg's counters, for each subtask of the present attempt. */
    List<Long> counters(String name) {
        return BACKENDS.stream()
                .map(each -> ((ThalwegKeyedStateBackend<?>) each).store().counters().get(name))
                .toList();
    }

    /** Lets more numbers through. They may still be on their way when this returns. */
    LedgerJob advance(long numbers) throws Exception {
        GatedNumbers.gate = Math.max(GatedNumbers.gate, GatedNumbers.waitingAt) + numbers;
        awaitSource();
        return this;
    }

    /** Takes a few checkpoints while numbers flow, and returns the folder of the last. */
    Path advanceWithCheckpoints() throws Exception {
        List<CompletableFuture<String>> checkpoints = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            advance(500);
            checkpoints.add(cluster.triggerCheckpoint(id));
        }
        // Flink takes requests of one millisecond in any order, and gives up on a checkpoint that
        // a later one overtakes.
        NavigableMap<Long, Path> completed = new TreeMap<>();
        for (CompletableFuture<String> checkpoint : checkpoints) {
            Throwable failure = checkpoint.handle((path, thrown) -> thrown).get();
            if (failure == null) {
                Path folder = path(checkpoint.get());
                String number = folder.getFileName().toString().replace("chk-", "");
                completed.put(Long.parseLong(number), folder);
            } else {
                assertThat(failure).hasStackTraceContaining("subsumed");
            }
        }
        return completed.get(completed.lastKey());
    }

    /** Fails a task between two checkpoints, and waits for the job to recover. */
    LedgerJob failOver() throws Exception {
        advance(200);
        plannedFailures++;
        BACKENDS.clear();
        Ledger.FAIL.set(true);
        return advance(200);
    }

    Path stop(SavepointFormatType format) throws Exception {
        Path savepoint = path(cluster.stopWithSavepoint(id, savepoints, false, format).get());
        assertEnds(JobStatus.FINISHED);
        return savepoint;
    }

    Path savepoint(SavepointFormatType format) throws Exception {
        return path(cluster.triggerSavepoint(id, savepoints, false, format).get());
    }

    void cancel() throws Exception {
        cluster.cancelJob(id).get();
        assertEnds(JobStatus.CANCELED);
    }

    /** Runs to the end of the input, and returns each key's statement. */
    Map<String, String> finish() throws Exception {
        GatedNumbers.gate = GatedNumbers.END;
        assertEnds(JobStatus.FINISHED);
        return Map.copyOf(Ledger.STATEMENTS);
    }

    private void assertEnds(JobStatus status) throws Exception {
        while (!graph().getState().isGloballyTerminalState()) {
            Thread.sleep(5);
        }
        assertThat(graph().getState()).isEqualTo(status);
    }

    private void awaitSource() throws Exception {
        while (!(isRunning(graph()) && GatedNumbers.waitingAt >= GatedNumbers.gate)) {
            Thread.sleep(5);
        }
    }

    private boolean isRunning(AccessExecutionGraph graph) {
        assertThat(graph.getState().isGloballyTerminalState()).as("the job has ended").isFalse();
        boolean running = graph.getState() == JobStatus.RUNNING;
        for (AccessExecutionVertex task : graph.getAllExecutionVertices()) {
            running &=
                    task.getExecutionState() == ExecutionState.RUNNING
                            && task.getCurrentExecutionAttempt().getAttemptNumber()
                                    == plannedFailures;
        }
        return running;
    }

    /** Fails on any failure of the job that the test did not ask for. */
    private AccessExecutionGraph graph() throws Exception {
        AccessExecutionGraph graph = cluster.getArchivedExecutionGraph(id).get();
        String failure =
                graph.getFailureInfo() == null
                        ? "none"
                        : graph.getFailureInfo().getExceptionAsString();
        for (AccessExecutionVertex task : graph.getAllExecutionVertices()) {
            for (var earlier : task.getExecutionHistory().getHistoricalExecutions()) {
                earlier.getFailureInfo()
                        .ifPresent(
                                info ->
                                        assertThat(info.getExceptionAsString())
                                                .contains("PlannedFailure"));
            }
            assertThat(task.getCurrentExecutionAttempt().getAttemptNumber())
                    .as("restarts; the job's last failure is %s", failure)
                    .isLessThanOrEqualTo(plannedFailures);
        }
        return graph;
    }

    private static Path path(String uri) {
        return Path.of(URI.create(uri));
    }

    private static final class WatchedOperator extends KeyedProcessOperator<String, Long, Void> {
        private static final long serialVersionUID = 1L;

        WatchedOperator() {
            super(new Ledger());
        }

        @Override
        public void open() throws Exception {
            super.open();
            var backend = (TestableKeyedStateBackend<?>) getKeyedStateBackend();
            BACKENDS.add(backend.getDelegatedKeyedStateBackend(true));
        }
    }
}
