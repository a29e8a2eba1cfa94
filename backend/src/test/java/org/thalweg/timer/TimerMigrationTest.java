package org.thalweg.timer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.testutils.statemigration.TestType;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.apache.flink.util.StateMigrationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Coordinator;
import org.thalweg.testing.Slot;

class TimerMigrationTest {
    @Test
    void timersFollowTheirNamespacesSerializer(@TempDir Path folder) throws Exception {
        Coordinator coordinator = new Coordinator(folder);
        try (Slot slot = new Slot(Backend.THALWEG, folder)) {
            List<TimerHeapInternalTimer<Integer, TestType>> timers = new ArrayList<>();
            for (int time = 0; time < 1000; time++) {
                timers.add(new TimerHeapInternalTimer<>(time, time % 7, new TestType("w", time)));
            }
            var before = slot.backend(IntSerializer.INSTANCE).open();
            queue(before, new TestType.V1TestTypeSerializer()).addAll(timers);
            var checkpoint = coordinator.checkpoint(before);

            var refusing = slot.backend(IntSerializer.INSTANCE).restoring(checkpoint).open();
            assertThatThrownBy(() -> queue(refusing, new TestType.IncompatibleTestTypeSerializer()))
                    .hasCauseInstanceOf(StateMigrationException.class);

            var after = slot.backend(IntSerializer.INSTANCE).restoring(checkpoint).open();
            var queue = queue(after, new TestType.V2TestTypeSerializer());
            queue.remove(timers.remove(500));
            for (TimerHeapInternalTimer<Integer, TestType> timer : timers) {
                assertThat(queue.poll()).isEqualTo(timer);
            }
            assertThat(queue.isEmpty()).isTrue();
        }
    }

    private static KeyGroupedInternalPriorityQueue<TimerHeapInternalTimer<Integer, TestType>> queue(
            AbstractKeyedStateBackend<Integer> backend, TypeSerializer<TestType> namespaces) {
        return backend.create("timers", new TimerSerializer<>(IntSerializer.INSTANCE, namespaces));
    }
}
