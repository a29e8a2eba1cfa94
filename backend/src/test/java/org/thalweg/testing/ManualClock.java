package org.thalweg.testing;

import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;

/** The time that TTL sees. It starts at zero, moves only when told, and any thread may read it. */
public final class ManualClock implements TtlTimeProvider {
    private final AtomicLong millis = new AtomicLong();

    @Override
    public long currentTimestamp() {
        return millis.get();
    }

    public void set(long nowMillis) {
        millis.set(nowMillis);
    }

    public void advance(long byMillis) {
        millis.addAndGet(byMillis);
    }
}
