package org.thalweg.bench.ops;

import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.thalweg.bench.harness.Dice;

/**
 * A queue of timers with rising timestamps and scattered keys, from {@code first} to {@code end}.
 */
final class TimerCalls implements Subject {
    private static final int TIMERS = 100_000;

    private final Inputs inputs;
    private final KeyGroupedInternalPriorityQueue<TimerHeapInternalTimer<Long, VoidNamespace>>
            queue;
    private long first;
    private long end;

    TimerCalls(Inputs inputs) {
        this.inputs = inputs;
        this.queue =
                inputs.backend.create(
                        "timers",
                        new TimerSerializer<>(
                                LongSerializer.INSTANCE, VoidNamespaceSerializer.INSTANCE));
    }

    @Override
    public void reset() {
        while (end - first > TIMERS) {
            fireFirst();
        }
        while (end - first < TIMERS) {
            queue.add(timer(end++));
        }
    }

    @Override
    public Call call(String method) {
        return switch (method) {
            case "add" -> Subject.blind(() -> queue.add(timer(end++)));
            case "readd" -> Subject.blind(() -> queue.add(timer(first + inputs.below(TIMERS))));
            case "delete" -> Subject.blind(this::deleteAndAddBack);
            case "fire" -> this::addAndFire;
            default -> throw Subject.unknown(method);
        };
    }

    private void deleteAndAddBack() {
        long timestamp = first + inputs.below(TIMERS);
        queue.remove(timer(timestamp));
        queue.add(timer(timestamp));
    }

    private long addAndFire() {
        queue.add(timer(end++));
        return queue.peek().getKey() + fireFirst();
    }

    private long fireFirst() {
        first++;
        return queue.poll().getTimestamp();
    }

    private TimerHeapInternalTimer<Long, VoidNamespace> timer(long timestamp) {
        Long key = Dice.roll(0, timestamp);
        inputs.backend.setCurrentKey(key);
        return new TimerHeapInternalTimer<>(timestamp, key, VoidNamespace.INSTANCE);
    }

    @Override
    public String reader() {
        return "fire";
    }
}
