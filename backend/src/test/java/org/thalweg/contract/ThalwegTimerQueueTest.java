package org.thalweg.contract;

import java.util.Collection;
import java.util.Iterator;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.InternalPriorityQueue;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.apache.flink.util.CloseableIterator;

/**
 * Flink's suite for queues with each element made a timer, since only timers sort in the engine.
 */
class ThalwegTimerQueueTest extends ThalwegPriorityQueueTest {
    @Override
    InternalPriorityQueue<TestElement> newQueue(AbstractKeyedStateBackend<Long> backend) {
        return new AsTimers(
                backend.create(
                        "timers",
                        new TimerSerializer<>(
                                LongSerializer.INSTANCE, VoidNamespaceSerializer.INSTANCE)));
    }

    private record AsTimers(
            InternalPriorityQueue<TimerHeapInternalTimer<Long, VoidNamespace>> timers)
            implements InternalPriorityQueue<TestElement> {
        private static TimerHeapInternalTimer<Long, VoidNamespace> timer(TestElement element) {
            return new TimerHeapInternalTimer<>(
                    element.getPriority(), element.getKey(), VoidNamespace.INSTANCE);
        }

        private static TestElement element(TimerHeapInternalTimer<Long, VoidNamespace> timer) {
            return timer == null ? null : new TestElement(timer.getKey(), timer.getTimestamp());
        }

        @Override
        public TestElement poll() {
            return element(timers.poll());
        }

        @Override
        public TestElement peek() {
            return element(timers.peek());
        }

        @Override
        public boolean add(TestElement element) {
            return timers.add(timer(element));
        }

        @Override
        public boolean remove(TestElement element) {
            return timers.remove(timer(element));
        }

        @Override
        public boolean isEmpty() {
            return timers.isEmpty();
        }

        @Override
        public int size() {
            return timers.size();
        }

        @Override
        public void addAll(Collection<? extends TestElement> elements) {
            timers.addAll(elements.stream().map(AsTimers::timer).toList());
        }

        @Override
        public CloseableIterator<TestElement> iterator() {
            var all = timers.iterator();
            return CloseableIterator.adapterForIterator(
                    new Iterator<>() {
                        @Override
                        public boolean hasNext() {
                            return all.hasNext();
                        }

                        @Override
                        public TestElement next() {
                            return element(all.next());
                        }
                    },
                    all);
        }
    }
}
