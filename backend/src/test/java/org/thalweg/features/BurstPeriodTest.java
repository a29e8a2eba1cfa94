package org.thalweg.features;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Population;
import org.thalweg.testing.Slot;
import org.thalweg.testing.SubtasksTestBase;

/** The load is too light for the tuner to act on, so each decision here is the period's. */
class BurstPeriodTest extends SubtasksTestBase {
    @Test
    void geminisKeysMoveTheTunerAtTheStartAndAtTheEndInThisTimeZone() throws Exception {
        Slot slot =
                slot(
                        Backend.THALWEG,
                        "state.backend.gemini.auto-tune.burst.start.1",
                        "2030-11-11 00:00:00",
                        "state.backend.gemini.auto-tune.burst.end.1",
                        "2030-11-11 00:00:01");
        long start =
                LocalDateTime.parse("2030-11-11T00:00")
                        .atZone(ZoneId.systemDefault())
                        .toInstant()
                        .toEpochMilli();
        slot.clock().set(start - 1);
        var subtasks = Population.subtasks(slot, 1, List.of());
        population.change(subtasks, 50);
        checkpoint(subtasks);
        assertThat(counter(subtasks, "tuner_decisions")).isZero();

        for (long edge : new long[] {start, start + 1000}) {
            long before = counter(subtasks, "tuner_decisions");
            slot.clock().set(edge);
            population.change(subtasks, 50);
            await(() -> counter(subtasks, "tuner_decisions") > before);
        }
        population.assertHeldBy(subtasks);
    }
}
