package org.thalweg.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.thalweg.scenario.States.bytes;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.thalweg.ThalwegOptions;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Coordinator;
import org.thalweg.testing.Folders;
import org.thalweg.testing.Slot;

/** Lists and maps of one key, up to many times the memory budget. */
@Timeout(300)
class LargeRowTest {
    private static final int BUDGET_MEBIBYTES = 8;
    private static final int ELEMENT_BYTES = 200;
    private static final int FIVE_BUDGETS = 5 * (BUDGET_MEBIBYTES << 20) / ELEMENT_BYTES;

    private Slot slot;
    private Coordinator coordinator;
    private AbstractKeyedStateBackend<Integer> backend;

    @BeforeEach
    void open(@TempDir Path folder) throws Exception {
        Configuration settings =
                new Configuration().set(ThalwegOptions.LIST_ON_HEAP, MemorySize.ofMebiBytes(8));
        slot = new Slot(Backend.THALWEG, folder, BUDGET_MEBIBYTES, settings);
        coordinator = new Coordinator(folder);
        backend = slot.backend(IntSerializer.INSTANCE).open();
        backend.setCurrentKey(1);
    }

    @AfterEach
    void close() throws Exception {
        slot.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 2000, FIVE_BUDGETS})
    void aListThatWasReadOutlivesClear(int length) throws Exception {
        append(0, length, ELEMENT_BYTES);
        Iterable<byte[]> elements = list().get();
        Iterator<byte[]> early = elements.iterator();

        list().clear();
        assertThat(list().get()).isNull();
        // Enough flushes to have the cleared list compacted away.
        for (int flush = 0; flush < 12; flush++) {
            list().update(List.of(bytes(-flush, 5000)));
            coordinator.checkpoint(backend);
        }
        backend.setCurrentKey(2);

        assertElements(early, length, ELEMENT_BYTES);
        assertElements(elements.iterator(), length, ELEMENT_BYTES);
    }

    @Test
    void aLargeListCanBeRewrittenFromItsOwnIterator() throws Exception {
        append(0, FIVE_BUDGETS, ELEMENT_BYTES);
        Iterable<byte[]> elements = list().get();
        list().clear();
        for (byte[] element : elements) {
            list().add(element);
        }
        assertElements(list().get().iterator(), FIVE_BUDGETS, ELEMENT_BYTES);
    }

    @Test
    void abandonedIteratorsOfALargeListDoNotExhaustTheBudget() throws Exception {
        append(0, FIVE_BUDGETS / 4, ELEMENT_BYTES);
        List<Iterator<byte[]>> abandoned = new ArrayList<>();
        for (int round = 0; round < 200; round++) {
            abandoned.add(list().get().iterator());
            assertThat(abandoned.get(round).next()).isEqualTo(bytes(0, ELEMENT_BYTES));
            append(
                    FIVE_BUDGETS / 4 + round * 500,
                    FIVE_BUDGETS / 4 + (round + 1) * 500,
                    ELEMENT_BYTES);
        }
        assertElements(list().get().iterator(), FIVE_BUDGETS / 4 + 200 * 500, ELEMENT_BYTES);

        slot.dispose(backend);
        assertThat(Folders.files(slot.localFolder())).isEmpty();
        assertThatThrownBy(() -> abandoned.get(0).forEachRemaining(element -> {}))
                .isInstanceOf(RuntimeException.class);
    }

    @Test
    void aListLargerThanTheBudgetReadsAppendsRestoresAndClears() throws Exception {
        append(0, FIVE_BUDGETS, ELEMENT_BYTES);
        failOver();
        append(FIVE_BUDGETS, FIVE_BUDGETS + 10, ELEMENT_BYTES);
        assertElements(list().get().iterator(), FIVE_BUDGETS + 10, ELEMENT_BYTES);

        list().clear();
        append(0, 2, ELEMENT_BYTES);
        failOver();
        assertElements(list().get().iterator(), 2, ELEMENT_BYTES);
    }

    @Test
    void aMapLargerThanTheBudgetReadsChangesRestoresAndClears() throws Exception {
        for (long step = 0; step < FIVE_BUDGETS; step++) {
            int key = (int) (step * 1_000_003 % FIVE_BUDGETS);
            map().put(key, bytes(key, ELEMENT_BYTES));
        }
        int visited = 0;
        for (Iterator<Map.Entry<Integer, byte[]>> rest = map().iterator();
                rest.hasNext();
                visited++) {
            Map.Entry<Integer, byte[]> entry = rest.next();
            assertEquals(visited, entry.getKey());
            assertArrayEquals(bytes(visited, ELEMENT_BYTES), entry.getValue());
            if (visited % 3 == 0) {
                rest.remove();
            }
        }
        assertThat(visited).isEqualTo(FIVE_BUDGETS);

        failOver();
        for (int key = 0; key < FIVE_BUDGETS; key += 7) {
            assertArrayEquals(key % 3 == 0 ? null : bytes(key, ELEMENT_BYTES), map().get(key));
        }

        map().clear();
        assertThat(map().isEmpty()).isTrue();
        map().put(4, null);
        failOver();
        assertThat(map().keys()).containsExactly(4);
    }

    @Test
    void oneValueLargerThanTheBudgetIsKept() throws Exception {
        byte[] value = bytes(0, (3 * BUDGET_MEBIBYTES) << 20);
        States.open(backend, States.value("value")).update(value);
        map().put(0, value);
        list().add(value);
        failOver();
        assertArrayEquals(value, States.open(backend, States.value("value")).value());
        assertArrayEquals(value, map().get(0));
        assertElements(list().get().iterator(), 1, value.length);
    }

    @Test
    void aKeyOverTheLimitIsRefusedAndHarmsNothing() throws Exception {
        MapState<byte[], Integer> map =
                States.open(
                        backend,
                        new MapStateDescriptor<>(
                                "by content",
                                BytePrimitiveArraySerializer.INSTANCE,
                                IntSerializer.INSTANCE));
        map.put(new byte[1], 1);

        assertThatThrownBy(() -> map.put(new byte[17 << 20], 2))
                .hasMessageContaining("by content")
                .hasMessageMatching("(?s).*(16 MiB|16777216).*");

        map.put(new byte[2], 3);
        assertThat(map.values()).containsExactly(1, 3);
        assertThat(coordinator.checkpoint(backend)).hasSize(1);
    }

    @Test
    @Tag("soak")
    @Timeout(1800)
    void aListPastTwoGibibytesWorksButHasNoCanonicalForm() throws Exception {
        int elementBytes = 16 << 10;
        int length = (int) ((2L << 30) / elementBytes) + 1000;
        append(0, length, elementBytes);
        failOver();
        append(length, length + 10, elementBytes);

        assertThatThrownBy(() -> coordinator.savepoint(SavepointFormatType.CANONICAL, backend))
                .hasMessageContainingAll("'long list'", "2 GiB", "native savepoint");
        assertThat(coordinator.savepoint(SavepointFormatType.NATIVE, backend)).hasSize(1);

        assertElements(list().get().iterator(), length + 10, elementBytes);
        list().clear();
        assertThat(coordinator.savepoint(SavepointFormatType.CANONICAL, backend)).hasSize(1);
    }

    private ListState<byte[]> list() throws Exception {
        return States.open(backend, States.list("long list"));
    }

    private MapState<Integer, byte[]> map() throws Exception {
        return States.open(backend, States.map("wide map"));
    }

    private void append(int from, int to, int elementBytes) throws Exception {
        ListState<byte[]> list = list();
        for (int index = from; index < to; index++) {
            list.add(bytes(index, elementBytes));
        }
    }

    private void failOver() throws Exception {
        coordinator.checkpoint(backend);
        slot.dispose(backend);
        backend = slot.backend(IntSerializer.INSTANCE).restoring(coordinator.latest()).open();
        backend.setCurrentKey(1);
    }

    private static void assertElements(Iterator<byte[]> elements, int length, int elementBytes) {
        for (int index = 0; index < length; index++) {
            assertArrayEquals(bytes(index, elementBytes), elements.next());
        }
        assertThat(elements.hasNext()).isFalse();
    }
}
