package org.thalweg.restore;

import static org.assertj.core.api.Assertions.assertThat;
import static org.thalweg.testing.Backend.ROCKSDB;
import static org.thalweg.testing.Backend.THALWEG;

import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.thalweg.testing.Metadata;
import org.thalweg.testing.Population;
import org.thalweg.testing.Slot;

class FormatFixtureTest extends FormatFixture {
    /** A job may also move to a later line of Flink, though not back. */
    static Stream<String> readableLines() {
        return Stream.of("1.20", "2.0", "2.3").filter(line -> line.compareTo(flinkLine()) <= 0);
    }

    @ParameterizedTest
    @MethodSource("readableLines")
    void aSavepointOfFormatOneRestoresWhole(String line) throws Exception {
        assertRestoresWhole(folder(line));
    }

    @Test
    void theWriterOfFixturesStillWorks() throws Exception {
        writeSavepoint(play(THALWEG), temp.resolve("fixture"));

        assertRestoresWhole(temp.resolve("fixture"));
    }

    private void assertRestoresWhole(Path savepoint) throws Exception {
        Slot slot = slot(THALWEG);
        var restored = Population.subtasks(slot, 1, Metadata.keyedHandles(savepoint));

        assertThat(entries(restored)).hasSizeGreaterThan(1400).isEqualTo(entries(play(ROCKSDB)));

        // Point reads go through the indexes, filters and hashes, which a scan does not.
        var subtask = restored.get(0);
        subtask.setCurrentKey("hot");
        for (long entry = 0; entry < 1000; entry += 37) {
            assertThat(map(subtask).get(entry)).isEqualTo("entry-" + entry);
        }
        subtask.setCurrentKey("key-10");
        assertThat(value(subtask, "expiring").value()).isEqualTo("key-10");
        slot.clock().set(LIFETIME_MILLIS + 1);
        assertThat(value(subtask, "expiring").value()).isNull();
        assertThat(value(subtask, "values").value()).isEqualTo("key-1018".repeat(40));
    }

    /** Every entry in the canonical format, by state and key. */
    private static Map<String, String> entries(List<AbstractKeyedStateBackend<String>> subtasks)
            throws Exception {
        Map<String, String> entries = new TreeMap<>();
        HexFormat hex = HexFormat.of();
        for (AbstractKeyedStateBackend<String> subtask : subtasks) {
            var savepoint = subtask.savepoint().getSnapshotResources();
            try (var each = savepoint.createKVStateIterator()) {
                for (; each.isValid(); each.next()) {
                    String state = savepoint.getMetaInfoSnapshots().get(each.kvStateId()).getName();
                    entries.put(state + hex.formatHex(each.key()), hex.formatHex(each.value()));
                }
            } finally {
                savepoint.release();
            }
        }
        return entries;
    }
}
