package org.thalweg.oracle;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.InternalPriorityQueue;
import org.apache.flink.runtime.state.heap.KeyGroupPartitionedPriorityQueue;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;

/** Calls on a timer queue. The order within one timestamp is free, so no answer depends on it. */
final class TimerCalls implements Calls {
    private static final String ECHO = "echo";

    private final String name;
    private final long spacingMillis;

    /** A wide spacing gives many timers at each timestamp, as windows do. */
    TimerCalls(String name, long spacingMillis) {
        this.name = name;
        this.spacingMillis = spacingMillis;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public void call(Step step) throws Exception {
        AbstractKeyedStateBackend<Object> subtask = step.job.select(step.keyIndex());
        var queue = step.job.queue(subtask, name);
        int draw = step.random.nextInt(1000);
        if (draw < 600) {
            add(queue, timer(step, subtask.getCurrentKey()));
        } else if (draw < 640) {
            queue.addAll(
                    List.of(
                            timer(step, subtask.getCurrentKey()),
                            timer(step, subtask.getCurrentKey())));
        } else if (draw < 660) {
            // A timer belongs to its own key, whichever key is current.
            Object key = step.job.keys.serializer().copy(subtask.getCurrentKey());
            step.job.select(step.keyIndex());
            add(queue, timer(step, key));
        } else if (draw < 820) {
            queue.remove(timer(step, subtask.getCurrentKey()));
        } else if (draw < 900) {
            fire(step, queue);
        } else if (draw < 940 && !queue.isEmpty()) {
            var head = queue.peek();
            assertThat(step.oneIn(2) ? queue.remove(head) : head.equals(queue.poll())).isTrue();
            add(queue, head);
        } else if (draw == 999 && step.oneIn(3)) {
            revealLateTimers(queue);
            step.see(queue.size());
            seeSorted(
                    step, queue.getSubsetForKeyGroup(subtask.getCurrentKeyGroupIndex()).iterator());
        }
        step.see(queue.isEmpty() ? null : queue.peek().getTimestamp());
    }

    @Override
    public void readEverything(Step step) throws Exception {
        for (AbstractKeyedStateBackend<Object> subtask : step.job.subtasks()) {
            var queue = step.job.queue(subtask, name);
            revealLateTimers(queue);
            try (var timers = queue.iterator()) {
                seeSorted(step, timers);
            }
        }
    }

    /**
     * RocksDB's queue counts and iterates from a hint that {@code add} never lowers, so it
     * overlooks a timer that was set behind the hint, though it fires it. This moves each hint to
     * the start.
     */
    private static void revealLateTimers(InternalPriorityQueue<?> queue) throws Exception {
        if (queue instanceof KeyGroupPartitionedPriorityQueue) {
            for (Object part : (Object[]) field(queue, "keyGroupedHeaps").get(queue)) {
                field(part, "seekHint").set(part, field(part, "groupPrefixBytes").get(part));
            }
        }
    }

    private static Field field(Object owner, String name) throws NoSuchFieldException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    /** Starts below zero, so that timestamps of both signs are compared. */
    private static long watermark(Step step) {
        return step.job.nowMillis() - 20_000;
    }

    private TimerHeapInternalTimer<Object, String> timer(Step step, Object key) {
        long timestamp;
        if (step.oneIn(200)) {
            timestamp = step.oneIn(2) ? Long.MAX_VALUE : Long.MIN_VALUE + 1;
        } else {
            long spacings =
                    step.oneIn(2)
                            ? step.random.nextLong(-2, 4)
                            : step.random.nextLong(200_000 / spacingMillis);
            timestamp = (Math.floorDiv(watermark(step), spacingMillis) + spacings) * spacingMillis;
        }
        return new TimerHeapInternalTimer<>(timestamp, key, step.namespace());
    }

    private static void add(
            InternalPriorityQueue<TimerHeapInternalTimer<Object, String>> queue,
            TimerHeapInternalTimer<Object, String> timer) {
        boolean earliest = queue.isEmpty() || timer.getTimestamp() < queue.peek().getTimestamp();
        boolean headChanged = queue.add(timer);
        assertThat(headChanged || !earliest).as("add reports a new head").isTrue();
    }

    /** Fires what is due. Some timers set another as they fire, just before their own time. */
    private static void fire(
            Step step, InternalPriorityQueue<TimerHeapInternalTimer<Object, String>> queue) {
        List<TimerHeapInternalTimer<Object, String>> fired = new ArrayList<>();
        long earliestAllowed = Long.MIN_VALUE;
        while (!queue.isEmpty() && queue.peek().getTimestamp() <= watermark(step)) {
            var timer = queue.poll();
            fired.add(timer);
            assertThat(timer.getTimestamp()).isGreaterThanOrEqualTo(earliestAllowed);
            earliestAllowed = timer.getTimestamp();
            if (timer.getNamespace().isEmpty()) {
                earliestAllowed--;
                add(queue, new TimerHeapInternalTimer<>(earliestAllowed, timer.getKey(), ECHO));
            }
        }
        seeSorted(step, fired.iterator());
    }

    private static void seeSorted(
            Step step, Iterator<TimerHeapInternalTimer<Object, String>> timers) {
        List<String> described = new ArrayList<>();
        timers.forEachRemaining(
                timer ->
                        described.add(
                                timer.getTimestamp()
                                        + "/"
                                        + step.job.keys.indexOf(timer.getKey())
                                        + "/"
                                        + timer.getNamespace()));
        described.stream().sorted().forEach(step::see);
    }
}
