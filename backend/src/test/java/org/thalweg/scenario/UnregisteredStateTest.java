package org.thalweg.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.thalweg.scenario.States.bytes;
import static org.thalweg.scenario.States.expiring;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.InternalPriorityQueue;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Slot;

/** A restored state that the job does not register is carried along, and nothing in it expires. */
@Timeout(300)
class UnregisteredStateTest {
    private static final int KEYS = 2000;
    private static final Duration SHORT = Duration.ofSeconds(1);
    private static final Duration LONG = Duration.ofDays(365);

    @ParameterizedTest
    @EnumSource(Snapshot.class)
    void itIsKeptThroughAJobThatIgnoresIt(Snapshot form, @TempDir Path folder) throws Exception {
        try (Slot slot = new Slot(Backend.THALWEG, folder, 8, new Configuration())) {
            AbstractKeyedStateBackend<Integer> first = slot.backend(IntSerializer.INSTANCE).open();
            States.fill(first, expiring(States.value("value"), SHORT), KEYS);
            first.setCurrentKey(7);
            States.open(first, expiring(States.map("map"), SHORT)).put(1, bytes(1, 10));
            States.open(first, expiring(States.list("list"), SHORT)).add(bytes(2, 10));
            timers(first).add(new TimerHeapInternalTimer<>(42, 7, "window"));
            List<KeyedStateHandle> written = form.take(first, folder);
            slot.dispose(first);

            slot.clock().advance(Duration.ofDays(1).toMillis());
            AbstractKeyedStateBackend<Integer> second =
                    slot.backend(IntSerializer.INSTANCE).restoring(written).open();
            try (Stream<Integer> keys = second.getKeys("value", VoidNamespace.INSTANCE)) {
                assertThat(keys.count()).isEqualTo(KEYS);
            }
            // Overwrites make the store compact the files that it shares with the ignored states.
            for (int round = 0; round < 20; round++) {
                States.fill(second, expiring(States.value("other"), SHORT), KEYS);
                slot.clock().advance(SHORT.toMillis());
                Snapshot.CHECKPOINT.take(second, folder);
            }
            List<KeyedStateHandle> carried = form.take(second, folder);
            slot.dispose(second);

            AbstractKeyedStateBackend<Integer> third =
                    slot.backend(IntSerializer.INSTANCE).restoring(carried).open();
            States.assertFilled(third, expiring(States.value("value"), LONG), KEYS);
            third.setCurrentKey(7);
            assertThat(States.open(third, expiring(States.map("map"), LONG)).get(1))
                    .isEqualTo(bytes(1, 10));
            assertThat(States.open(third, expiring(States.list("list"), LONG)).get())
                    .containsExactly(bytes(2, 10));
            assertThat(timers(third).poll())
                    .isEqualTo(new TimerHeapInternalTimer<>(42, 7, "window"));
        }
    }

    private static InternalPriorityQueue<TimerHeapInternalTimer<Integer, String>> timers(
            AbstractKeyedStateBackend<Integer> backend) {
        return backend.create(
                "timers", new TimerSerializer<>(IntSerializer.INSTANCE, StringSerializer.INSTANCE));
    }
}
