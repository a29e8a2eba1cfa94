package org.thalweg.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Coordinator;
import org.thalweg.testing.Slot;

/** PyFlink reads and writes states on a gRPC thread while the task thread goes on with timers. */
@Timeout(120)
class TwoThreadsTest {
    private static final int KEYS = 30_000;
    private static final int TIMERS = 50_000;

    @Test
    void statesAndTimersDoNotDisturbEachOther(@TempDir Path folder) throws Exception {
        try (Slot slot = new Slot(Backend.THALWEG, folder, 8, new Configuration())) {
            var backend = slot.backend(IntSerializer.INSTANCE).open();
            var timers =
                    backend.create(
                            "timers",
                            new TimerSerializer<>(
                                    IntSerializer.INSTANCE, StringSerializer.INSTANCE));
            FutureTask<Void> states =
                    new FutureTask<>(
                            () -> {
                                for (int round = 0; round < 3; round++) {
                                    States.fill(backend, States.value("state"), KEYS);
                                    States.assertFilled(backend, States.value("state"), KEYS);
                                }
                                return null;
                            });
            Thread server = new Thread(states);
            server.start();
            try {
                long first = 0;
                do {
                    for (int key = 0; key < TIMERS; key++) {
                        timers.add(timer(first, key));
                    }
                    for (int key = 0; key < TIMERS; key++) {
                        assertEquals(timer(first, key), timers.poll());
                    }
                    first += TIMERS;
                } while (!states.isDone());
            } finally {
                server.join();
            }
            states.get();

            assertThat(timers.isEmpty()).isTrue();
            States.assertFilled(
                    slot.backend(IntSerializer.INSTANCE)
                            .restoring(new Coordinator(folder).checkpoint(backend))
                            .open(),
                    States.value("state"),
                    KEYS);
        }
    }

    private static TimerHeapInternalTimer<Integer, String> timer(long first, int key) {
        return new TimerHeapInternalTimer<>(first + key, key, "window");
    }
}
