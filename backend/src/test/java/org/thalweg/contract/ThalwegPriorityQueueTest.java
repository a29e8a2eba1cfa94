package org.thalweg.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.InternalPriorityQueue;
import org.apache.flink.runtime.state.InternalPriorityQueueTestBase;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Coordinator;
import org.thalweg.testing.Slot;

/** Flink's suite for priority queues. */
class ThalwegPriorityQueueTest extends InternalPriorityQueueTestBase {
    private Slot slot;

    @BeforeEach
    void openSlot(@TempDir Path folder) throws IOException {
        slot = new Slot(Backend.THALWEG, folder);
    }

    @AfterEach
    void closeSlot() throws Exception {
        slot.close();
    }

    @Override
    protected InternalPriorityQueue<TestElement> newPriorityQueue(int initialCapacity) {
        try {
            return newQueue(
                    slot.backend(LongSerializer.INSTANCE)
                            .keyGroups(KEY_GROUP_RANGE.getNumberOfKeyGroups(), KEY_GROUP_RANGE)
                            .open());
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    InternalPriorityQueue<TestElement> newQueue(AbstractKeyedStateBackend<Long> backend) {
        return backend.create("queue", TestElementSerializer.INSTANCE);
    }

    @Test
    void changesSurviveARestore(@TempDir Path folder) throws Exception {
        AbstractKeyedStateBackend<Long> backend = slot.backend(LongSerializer.INSTANCE).open();
        InternalPriorityQueue<TestElement> queue = newQueue(backend);
        for (long priority : new long[] {4, 1, 3, 2}) {
            queue.add(new TestElement(10 - priority, priority));
        }
        queue.poll();
        queue.remove(new TestElement(7, 3));

        InternalPriorityQueue<TestElement> restored =
                newQueue(
                        slot.backend(LongSerializer.INSTANCE)
                                .restoring(new Coordinator(folder).checkpoint(backend))
                                .open());

        assertThat(Arrays.asList(restored.poll(), restored.poll(), restored.poll()))
                .containsExactly(new TestElement(8, 2), new TestElement(6, 4), null);
    }

    @Override
    protected boolean testSetSemanticsAgainstDuplicateElements() {
        return true;
    }
}
