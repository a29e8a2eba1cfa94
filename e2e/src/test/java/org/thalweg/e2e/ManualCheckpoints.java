package org.thalweg.e2e;

import static org.thalweg.e2e.Patience.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.util.function.ThrowingRunnable;

/**
 * Takes a job's checkpoints on demand, so that a test knows when none is under way. With any
 * backend, Flink may lose track of the uploads of one that a kill or a cancel cuts short.
 */
final class ManualCheckpoints {
    static final String INSTEAD_OF_PERIODIC = "-Dexecution.checkpointing.interval=100000d";

    private ManualCheckpoints() {}

    /** Takes one checkpoint after another while the work runs, and waits for the last. */
    static void during(Job job, ThrowingRunnable<Exception> work) throws Exception {
        AtomicBoolean done = new AtomicBoolean();
        FutureTask<Void> checkpoints =
                new FutureTask<>(
                        () -> {
                            while (!done.get()) {
                                attempt(job);
                            }
                            return null;
                        });
        new Thread(checkpoints, "checkpoints").start();
        try {
            work.run();
        } finally {
            done.set(true);
            checkpoints.get();
        }
    }

    /** Flink refuses a checkpoint while a task is not running yet. */
    private static void attempt(Job job) throws IOException, InterruptedException {
        String path = "/jobs/" + job.id() + "/checkpoints";
        JsonNode trigger = new ObjectMapper().readTree(job.rest().send("POST", path));
        String status = path + "/" + trigger.path("request-id").asText();
        await("the checkpoint " + status)
                .pollDelay(Duration.ofMillis(250))
                .until(() -> job.rest().json(status).at("/status/id").asText().equals("COMPLETED"));
    }
}
