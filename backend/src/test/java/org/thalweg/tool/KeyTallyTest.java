package org.thalweg.tool;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.KeyedBackendSerializationProxy;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.VarCharType;
import org.junit.jupiter.api.Test;

class KeyTallyTest {
    private final LargestKeys largest = new LargestKeys(1);

    private KeyTally tally(TypeSerializer<?> keySerializer) throws IOException {
        DataOutputSerializer proxy = new DataOutputSerializer(64);
        new KeyedBackendSerializationProxy<>(keySerializer, List.of(), false).write(proxy);
        return new KeyTally("windows", 0, new KeyReader(proxy.getCopyOfBuffer()), largest);
    }

    private static byte[] row(long key, long window) {
        return ByteBuffer.allocate(16).putLong(key).putLong(window).array();
    }

    @Test
    void findsAKeyWithManySmallWindowsAmongMoreKeysThanItCanHold() throws IOException {
        KeyTally tally = tally(LongSerializer.INSTANCE);
        for (long i = 0; i < 1_000_000; i++) {
            tally.addRow(row(i, 0), 0, 1, 20);
            if (i >= 500_000 && i % 1000 == 0) {
                tally.addRow(row(-7, i), 0, 1, 10);
            }
        }
        tally.finish();

        KeySize found = largest.largestFirst().get(0);
        assertThat(found.key).isEqualTo("-7");
        assertThat(found.entries).isBetween(490L, 500L);
        assertThat(found.exact).isFalse();
    }

    @Test
    void spellsOutTheKeyOfASqlOperator() throws IOException {
        RowDataSerializer serializer =
                new RowDataSerializer(new BigIntType(), VarCharType.STRING_TYPE, new IntType());
        DataOutputSerializer row = new DataOutputSerializer(64);
        serializer.serialize(GenericRowData.of(42L, StringData.fromString("Zürich"), null), row);
        row.writeByte(0);

        tally(serializer).addRow(row.getCopyOfBuffer(), 0, 1, 1);

        assertThat(largest.largestFirst().get(0).key).isEqualTo("(42, Zürich, null)");
    }
}
