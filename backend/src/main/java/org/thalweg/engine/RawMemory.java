package org.thalweg.engine;

import static org.apache.flink.core.memory.MemoryUtils.UNSAFE;

import java.nio.ByteOrder;
import javax.annotation.Nullable;

/**
 * Unchecked access to memory; callers check the bounds. A place is a byte array with an offset that
 * includes {@link #ARRAY_START}, or null with an address.
 */
final class RawMemory {
    static final long ARRAY_START = UNSAFE.arrayBaseOffset(byte[].class);

    private static final boolean LITTLE_ENDIAN = ByteOrder.nativeOrder() == ByteOrder.LITTLE_ENDIAN;

    /** Up to this length a few moves beat the call into the JVM's copy routine. */
    private static final int SHORT_COPY_BYTES = 32;

    private RawMemory() {}

    static short bigEndian(short value) {
        return LITTLE_ENDIAN ? Short.reverseBytes(value) : value;
    }

    static int bigEndian(int value) {
        return LITTLE_ENDIAN ? Integer.reverseBytes(value) : value;
    }

    static long bigEndian(long value) {
        return LITTLE_ENDIAN ? Long.reverseBytes(value) : value;
    }

    static int littleEndian(int value) {
        return LITTLE_ENDIAN ? value : Integer.reverseBytes(value);
    }

    /** The two ranges must not overlap. */
    static void copy(
            @Nullable byte[] source, long from, @Nullable byte[] target, long to, int length) {
        if (length < 8 || length > SHORT_COPY_BYTES) {
            UNSAFE.copyMemory(source, from, target, to, length);
            return;
        }
        UNSAFE.putLong(target, to, UNSAFE.getLong(source, from));
        UNSAFE.putLong(target, to + length - 8, UNSAFE.getLong(source, from + length - 8));
        if (length > 16) {
            UNSAFE.putLong(target, to + 8, UNSAFE.getLong(source, from + 8));
            UNSAFE.putLong(target, to + length - 16, UNSAFE.getLong(source, from + length - 16));
        }
    }

    static void checkRange(int size, int offset, int length) {
        if (offset < 0 || length < 0 || offset > size - length) {
            throw new IndexOutOfBoundsException(
                    length + " bytes at offset " + offset + " lie outside " + size + " bytes");
        }
    }
}
