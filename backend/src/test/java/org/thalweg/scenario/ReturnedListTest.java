package org.thalweg.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.thalweg.ThalwegOptions;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Slot;

/** What {@code ListState.get} returns is the job's to change, as on RocksDB, whatever its size. */
@Timeout(120)
class ReturnedListTest {
    private static final Configuration STREAMING =
            new Configuration().set(ThalwegOptions.LIST_ON_HEAP, MemorySize.parse("1 kb"));

    @TempDir private Path folder;

    @Test
    void aWindowWithAnEvictorHasTheResultsOfRocksDb() throws Exception {
        assertThat(slidingSums(Backend.THALWEG))
                .hasSize(40)
                .isEqualTo(slidingSums(Backend.ROCKSDB));
    }

    private static List<String> slidingSums(Backend backend) throws Exception {
        Configuration configuration = Jobs.configuration(backend);
        configuration.addAll(STREAMING);
        return Jobs.sortedOutput(
                Jobs.numbers(Jobs.environment(configuration), 4000)
                        .keyBy(number -> number % 2, Types.LONG)
                        .countWindow(500, 100)
                        .reduce(Long::sum)
                        .map(sum -> "sum " + sum, Types.STRING));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void aStreamedListActsAsAnArrayList(int seed) throws Exception {
        try (Slot slot = new Slot(Backend.THALWEG, folder, 8, STREAMING)) {
            var backend = slot.backend(IntSerializer.INSTANCE).open();
            backend.setCurrentKey(1);
            ListState<Integer> state =
                    States.open(backend, new ListStateDescriptor<>("list", IntSerializer.INSTANCE));
            List<Integer> written = IntStream.range(0, 3000).boxed().toList();
            state.update(written);
            List<Integer> read = (List<Integer>) state.get();
            List<Integer> model = new ArrayList<>(written);

            assertThat(read).isNotInstanceOf(ArrayList.class);
            assertThat(meddle(read, new Random(seed))).isEqualTo(meddle(model, new Random(seed)));
            assertThat(state.get()).isEqualTo(written);
            state.update(read);
            assertThat(state.get()).isEqualTo(model);
        }
    }

    /** An element counts eight bytes, so 131,072 of them are exactly the limit. */
    @ParameterizedTest
    @CsvSource({"28672,true", "28673,true", "57344,true", "131072,true", "131073,false"})
    void aListOfSeveralBatchesComesWhole(int size, boolean onHeap) throws Exception {
        Configuration configuration =
                new Configuration().set(ThalwegOptions.LIST_ON_HEAP, MemorySize.parse("1 mb"));
        try (Slot slot = new Slot(Backend.THALWEG, folder, 8, configuration)) {
            var backend = slot.backend(IntSerializer.INSTANCE).open();
            backend.setCurrentKey(1);
            ListState<Integer> state =
                    States.open(backend, new ListStateDescriptor<>("list", IntSerializer.INSTANCE));
            List<Integer> written = IntStream.range(0, size).boxed().toList();
            state.update(written);

            assertThat(state.get() instanceof ArrayList).isEqualTo(onHeap);
            assertThat(state.get()).isEqualTo(written);
        }
    }

    /** Returns all that it saw. Access by index starts in the middle of the last pass. */
    private static List<Object> meddle(List<Integer> list, Random random) {
        List<Object> seen = new ArrayList<>();
        for (int pass = 0; pass < 4; pass++) {
            for (Iterator<Integer> each = list.iterator(); each.hasNext(); ) {
                seen.add(each.next());
                if (pass == 3 && random.nextInt(300) == 0) {
                    seen.add(list.get(7));
                }
                if (each.hasNext() == random.nextInt(5) < 1) {
                    each.remove();
                }
            }
            seen.add(list.size());
            seen.add(list.stream().toList());
        }
        list.add(-1);
        seen.add(list.remove(0));
        list.sort(Comparator.reverseOrder());
        seen.add(List.copyOf(list));
        return seen;
    }

    @Test
    void aChangedElementStaysChangedInAListThatTheHeapHasRoomFor() throws Exception {
        try (Slot slot = new Slot(Backend.THALWEG, folder)) {
            var backend = slot.backend(IntSerializer.INSTANCE).open();
            backend.setCurrentKey(1);
            ListState<byte[]> state = States.open(backend, States.list("list"));
            for (int element = 0; element < 20; element++) {
                state.add(new byte[1 << 20]);
            }

            Iterable<byte[]> read = state.get();
            read.forEach(element -> element[0] = 1);

            assertThat(read).hasSize(20).allMatch(element -> element[0] == 1);
            assertThat(state.get()).hasSize(20).allMatch(element -> element[0] == 0);
        }
    }
}
