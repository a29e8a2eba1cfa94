package org.thalweg.e2e;

import java.io.IOException;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Waits for other processes. The limit only catches hangs. */
final class Patience {
    static final Duration LIMIT = Duration.ofSeconds(Long.getLong("patience", 180));

    private Patience() {}

    static ConditionFactory await(String what) {
        return Awaitility.await(what)
                .atMost(LIMIT)
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(250))
                .ignoreExceptionsInstanceOf(IOException.class);
    }
}
