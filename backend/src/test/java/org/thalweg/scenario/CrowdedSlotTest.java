package org.thalweg.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.thalweg.scenario.States.bytes;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.util.function.ThrowingConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.thalweg.ThalwegKeyedStateBackend;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Coordinator;
import org.thalweg.testing.Slot;

/** Ten operators with a hundred states each share one small slot, each on its own thread. */
@Timeout(300)
class CrowdedSlotTest {
    private static final int OPERATORS = 10;
    private static final int STATES = 100;
    private static final int KEYS = 200;
    private static final int VALUE_BYTES = 300;
    private static final int SLOT_MEBIBYTES = 16;

    @Test
    void allMakeProgressWhileSomeAreIdle(@TempDir Path folder) throws Exception {
        ExecutorService tasks = Executors.newFixedThreadPool(OPERATORS);
        try (Slot slot = new Slot(Backend.THALWEG, folder, SLOT_MEBIBYTES, new Configuration())) {
            List<Operator> operators = new ArrayList<>();
            for (int id = 0; id < OPERATORS; id++) {
                operators.add(new Operator(id, slot, new Coordinator(folder)));
            }
            // Seven go idle with changes that no checkpoint has flushed, and the rest need the
            // room.
            onEach(tasks, operators, Operator::rewrite);
            for (int round = 0; round < 2; round++) {
                onEach(tasks, operators.subList(7, OPERATORS), Operator::rewrite);
            }
            onEach(tasks, operators, Operator::verify);
            onEach(tasks, operators, Operator::failOver);
            onEach(tasks, operators, Operator::verify);
        } finally {
            tasks.shutdownNow();
        }
    }

    private static void onEach(
            ExecutorService tasks,
            List<Operator> operators,
            ThrowingConsumer<Operator, Exception> work)
            throws Exception {
        List<Callable<Void>> calls = new ArrayList<>();
        for (Operator operator : operators) {
            calls.add(
                    () -> {
                        work.accept(operator);
                        return null;
                    });
        }
        for (Future<Void> result : tasks.invokeAll(calls)) {
            result.get();
        }
    }

    private static final class Operator {
        private final int id;
        private final Slot slot;
        private final Coordinator coordinator;
        private AbstractKeyedStateBackend<Integer> backend;
        private int version;

        Operator(int id, Slot slot, Coordinator coordinator) throws Exception {
            this.id = id;
            this.slot = slot;
            this.coordinator = coordinator;
            start();
        }

        void rewrite() throws Exception {
            version++;
            for (int key = 0; key < KEYS; key++) {
                backend.setCurrentKey(key);
                for (int state = 0; state < STATES; state++) {
                    byte[] value = value(key, state);
                    switch (state % 3) {
                        case 0 -> States.open(backend, States.value("s" + state)).update(value);
                        case 1 -> States.open(backend, States.map("s" + state)).put(state, value);
                        default ->
                                States.open(backend, States.list("s" + state))
                                        .update(List.of(value));
                    }
                }
                assertWithinBudget();
            }
        }

        void verify() throws Exception {
            for (int key = 0; key < KEYS; key++) {
                backend.setCurrentKey(key);
                for (int state = 0; state < STATES; state++) {
                    byte[] stored =
                            switch (state % 3) {
                                case 0 -> States.open(backend, States.value("s" + state)).value();
                                case 1 -> States.open(backend, States.map("s" + state)).get(state);
                                default ->
                                        States.open(backend, States.list("s" + state))
                                                .get()
                                                .iterator()
                                                .next();
                            };
                    assertArrayEquals(value(key, state), stored);
                }
                assertWithinBudget();
            }
        }

        void failOver() throws Exception {
            coordinator.checkpoint(backend);
            slot.dispose(backend);
            start();
        }

        private void start() throws Exception {
            backend =
                    slot.backend(IntSerializer.INSTANCE)
                            .operator("operator-" + id)
                            .restoring(coordinator.latest())
                            .open();
        }

        private byte[] value(int key, int state) {
            return bytes(Objects.hash(id, version) * 1_000_000L + key * 1000L + state, VALUE_BYTES);
        }

        private void assertWithinBudget() {
            Map<String, Long> usage = ((ThalwegKeyedStateBackend<?>) backend).budget().usage();
            assertThat(usage.values().stream().mapToLong(Long::longValue).sum())
                    .as("memory in use: %s", usage)
                    .isBetween(1L, ((long) SLOT_MEBIBYTES << 20) * 11 / 10);
        }
    }
}
