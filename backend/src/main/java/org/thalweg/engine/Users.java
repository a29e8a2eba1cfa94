package org.thalweg.engine;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import javax.annotation.Nullable;

/**
 * The threads that have used a {@link Session}, so that its memory is not freed under one of them.
 * PyFlink serves state on threads of its own, and does not wait for them when a task is cancelled
 * (FLINK-40135).
 *
 * <p>An operation says when it starts but not when it ends, which would take a fence in each. So
 * closing looks at the threads' stacks instead.
 */
final class Users {
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final Set<Thread> all = Collections.newSetFromMap(new WeakHashMap<>());
    @Nullable private volatile Thread latest;
    private boolean closed;

    /** Precedes each operation, and throws once the session is closing. */
    void enter() {
        if (Thread.currentThread() != latest) {
            admit();
        }
    }

    private synchronized void admit() {
        if (closed) {
            throw new CancellationException("Thalweg's store is closed");
        }
        all.add(Thread.currentThread());
        latest = Thread.currentThread();
    }

    /** Refuses new operations, and says whether those of other threads ended in time. */
    boolean close() {
        List<Thread> others;
        synchronized (this) {
            closed = true;
            latest = null;
            all.remove(Thread.currentThread());
            others = new ArrayList<>(all);
        }
        long start = System.nanoTime();
        while (System.nanoTime() - start < PATIENCE_NANOS) {
            others.removeIf(thread -> !isInOperation(thread));
            if (others.isEmpty()) {
                return true;
            }
            LockSupport.parkNanos(PAUSE_NANOS);
        }
        return false;
    }

    private static boolean isInOperation(Thread thread) {
        return Arrays.stream(thread.getStackTrace())
                .map(StackTraceElement::getClassName)
                .anyMatch(
                        name ->
                                Stream.of("engine.", "state.", "timer.")
                                        .anyMatch(part -> name.startsWith("org.thalweg." + part)));
    }
}
