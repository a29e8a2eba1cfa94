package org.thalweg.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.thalweg.e2e.Patience.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.List;
import java.util.Set;

/** A submitted job, as Flink's REST API shows it. */
record Job(Loopback rest, String id) {
    static final String RETAIN_CHECKPOINTS =
            "-Dexecution.checkpointing.externalized-checkpoint-retention=RETAIN_ON_CANCELLATION";

    private static final Set<String> FINAL_STATES = Set.of("FINISHED", "CANCELED", "FAILED");

    private JsonNode get(String path) throws IOException, InterruptedException {
        return rest.json("/jobs/" + id + path);
    }

    String backend() throws IOException, InterruptedException {
        return get("/checkpoints/config").path("state_backend").asText();
    }

    long completedCheckpoints() throws IOException, InterruptedException {
        return get("/checkpoints").at("/counts/completed").asLong();
    }

    long restores() throws IOException, InterruptedException {
        return get("/checkpoints").at("/counts/restored").asLong();
    }

    /** The address of the latest completed checkpoint. */
    String latestCheckpoint() throws IOException, InterruptedException {
        return get("/checkpoints").at("/latest/completed/external_path").asText();
    }

    /** Whether every task is restoring or running. */
    boolean isDeployed() throws IOException, InterruptedException {
        return get("").path("vertices").findValuesAsText("status").stream()
                .allMatch(status -> status.matches("INITIALIZING|RUNNING"));
    }

    /** The sum over all subtasks of the metrics whose names end so. */
    double metric(String name) throws IOException, InterruptedException {
        double sum = 0;
        for (String vertex : get("").path("vertices").findValuesAsText("id")) {
            String metrics = "/vertices/" + vertex + "/subtasks/metrics";
            for (String metric : get(metrics).findValuesAsText("id")) {
                if (metric.endsWith("." + name)) {
                    sum += get(metrics + "?agg=sum&get=" + metric).at("/0/sum").asDouble();
                }
            }
        }
        return sum;
    }

    /** The stack trace of each failure, newest first. */
    List<String> failures() throws IOException, InterruptedException {
        return get("/exceptions").path("exceptionHistory").findValuesAsText("stacktrace");
    }

    boolean hasEnded() throws IOException, InterruptedException {
        return FINAL_STATES.contains(state());
    }

    void awaitEnd(String expectedState) throws IOException, InterruptedException {
        await("the end of job " + id).until(this::hasEnded);
        assertThat(state()).as("job with failures %s", failures()).isEqualTo(expectedState);
    }

    void cancel() throws IOException, InterruptedException {
        rest.send("PATCH", "/jobs/" + id + "?mode=cancel");
        awaitEnd("CANCELED");
    }

    private String state() throws IOException, InterruptedException {
        return get("/status").path("status").asText();
    }
}
