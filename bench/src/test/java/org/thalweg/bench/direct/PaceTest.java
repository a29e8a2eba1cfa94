package org.thalweg.bench.direct;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import org.junit.jupiter.api.Test;

class PaceTest {
    /** A thread that starts after a second, and does ten times as much from the given time on. */
    private static Pace pace(int fastAtMillis) {
        Pace pace = new Pace();
        long operations = 0;
        for (int millis = 1000; millis < 10_000; millis++) {
            pace.note(millis / 1000.0, operations);
            operations += millis < fastAtMillis ? 1 : 10;
        }
        return pace;
    }

    @Test
    void findsWhenTheSpeedReturns() {
        assertThat(pace(3000).fullSpeed()).isCloseTo(10_000, within(1.0));
        assertThat(pace(3000).secondsToFullSpeed()).isBetween(2.93, 3.0);
    }

    @Test
    void aThreadThatStartsAtFullSpeedHasItWithItsFirstRecord() {
        assertThat(pace(0).secondsToFullSpeed()).isEqualTo(1.0);
    }
}
