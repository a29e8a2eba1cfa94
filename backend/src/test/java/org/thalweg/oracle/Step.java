package org.thalweg.oracle;

import static org.assertj.core.api.Assertions.catchThrowable;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.flink.util.function.ThrowingRunnable;

/**
 * One move in one job: its random choices, and what it read. Two steps with the same seed make the
 * same calls for as long as they get the same answers. Every array that passes through a backend,
 * in either direction, is overwritten afterwards.
 */
final class Step {
    private static final int KEYS = 40_000;
    private static final List<String> NAMESPACES = List.of("", "1", "12", "w".repeat(200));

    final Job job;
    final SplittableRandom random;
    final List<Object> seen = new ArrayList<>();
    long bytesSeen;

    private final List<byte[]> written = new ArrayList<>();

    Step(Job job, long seed) {
        this.job = job;
        this.random = new SplittableRandom(seed);
    }

    boolean oneIn(int chances) {
        return random.nextInt(chances) == 0;
    }

    /** A few keys are hot, some are warm, and most are seldom in memory. */
    int keyIndex() {
        return random.nextInt(oneIn(4) ? 16 : oneIn(3) ? 1000 : KEYS);
    }

    String namespace() {
        return NAMESPACES.get(random.nextInt(NAMESPACES.size()));
    }

    byte[] value() {
        int draw = random.nextInt(1000);
        if (draw < 50) {
            return value(0);
        } else if (draw < 800) {
            return value(random.nextInt(100));
        } else if (draw < 980) {
            return value(random.nextInt(4500));
        }
        return value(draw < 998 ? random.nextInt(20_000) : random.nextInt(60_000, 200_000));
    }

    byte[] value(int length) {
        byte[] value = new byte[length];
        if (oneIn(3)) {
            Arrays.fill(value, (byte) random.nextInt());
        } else {
            random.nextBytes(value);
        }
        written.add(value);
        return value;
    }

    void see(Object answer) {
        if (answer instanceof byte[] bytes) {
            seen.add(bytes.length + " bytes #" + Arrays.hashCode(bytes));
            bytesSeen += bytes.length;
            Arrays.fill(bytes, (byte) 0x55);
        } else {
            seen.add(answer);
        }
    }

    void seeRefusal(ThrowingRunnable<Exception> call) {
        Throwable refusal = catchThrowable(call::run);
        see(refusal == null ? "accepted" : refusal.getClass());
    }

    void overwriteWritten() {
        written.forEach(value -> Arrays.fill(value, (byte) 0x66));
        written.clear();
    }
}
