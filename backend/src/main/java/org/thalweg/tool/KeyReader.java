package org.thalweg.tool;

import static org.apache.commons.lang3.StringUtils.abbreviate;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import javax.annotation.Nullable;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshotSerializationUtil;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.util.StringUtils;

/**
 * Finds and decodes the keys in rows. Where the key's serialiser needs a class of the job, a key
 * cannot be told from the namespace after it, so the two are shown together as bytes.
 */
final class KeyReader {
    private static final int MOST_CHARACTERS = 200;

    private final DataInputDeserializer input = new DataInputDeserializer();
    private @Nullable TypeSerializer<?> serializer;

    /** Reads no further than the key's serialiser, as those of the states may well be the job's. */
    KeyReader(byte[] serializationProxy) {
        input.setBuffer(serializationProxy);
        try {
            int versionAndCompressionFlag = Integer.BYTES + 1;
            input.skipBytesToRead(versionAndCompressionFlag);
            serializer =
                    TypeSerializerSnapshotSerializationUtil.readSerializerSnapshot(
                                    input, KeyReader.class.getClassLoader())
                            .restoreSerializer();
        } catch (IOException | RuntimeException | LinkageError classOfTheJob) {
            serializer = null;
        }
    }

    /** Where the key that begins at {@code start} ends. */
    int keyEnd(byte[] row, int start) {
        if (serializer != null && serializer.getLength() > 0) {
            return Math.min(row.length, start + serializer.getLength());
        }
        return decode(row, start) == null ? row.length : input.getPosition();
    }

    /** The key as text, cut to a length that fits a report. */
    String describe(byte[] key) {
        TypeSerializer<?> used = serializer;
        Object decoded = decode(key, 0);
        String text =
                used == null || decoded == null
                        ? asBytes(key)
                        : SqlRow.describe(used, decoded)
                                .orElseGet(() -> StringUtils.arrayAwareToString(decoded));
        return abbreviate(text, MOST_CHARACTERS);
    }

    private @Nullable Object decode(byte[] row, int start) {
        if (serializer == null) {
            return null;
        }
        input.setBuffer(row, start, row.length - start);
        try {
            return serializer.deserialize(input);
        } catch (IOException | RuntimeException | LinkageError classOfTheJob) {
            // Kryo names classes inside the data. Failing once per row would take hours.
            serializer = null;
            return null;
        }
    }

    /** Hex, and beside it whatever is legible, which is often enough to recognise a key. */
    private static String asBytes(byte[] key) {
        byte[] head = Arrays.copyOf(key, Math.min(key.length, MOST_CHARACTERS / 4));
        String legible = new String(head, StandardCharsets.ISO_8859_1).replaceAll("[^ -~]", ".");
        return "0x"
                + StringUtils.byteToHexString(head)
                + (head.length < key.length ? "..." : "")
                + " |"
                + legible
                + "|";
    }
}
