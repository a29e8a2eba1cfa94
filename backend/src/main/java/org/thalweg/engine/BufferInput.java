package org.thalweg.engine;

import static org.apache.flink.core.memory.MemoryUtils.UNSAFE;
import static org.thalweg.engine.RawMemory.ARRAY_START;
import static org.thalweg.engine.RawMemory.bigEndian;

import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.util.List;
import javax.annotation.Nullable;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputView;

/**
 * Reads a range of a byte array or of the engine's output, and never beyond it. One class serves
 * both so that the JIT sees one type in the serializers that it inlines.
 */
public final class BufferInput implements DataInputView {
    @Nullable private byte[] array;
    private long position;
    private long end;

    public BufferInput wrap(byte[] bytes) {
        return wrap(bytes, 0, bytes.length);
    }

    public BufferInput wrap(byte[] bytes, int offset, int length) {
        RawMemory.checkRange(bytes.length, offset, length);
        array = bytes;
        position = ARRAY_START + offset;
        end = position + length;
        return this;
    }

    void pointAt(long address, int length) {
        array = null;
        position = address;
        end = address + length;
    }

    public int available() {
        return (int) (end - position);
    }

    /** Copies all that is left. */
    public byte[] readRemaining() {
        byte[] bytes = new byte[available()];
        RawMemory.copy(array, position, bytes, ARRAY_START, bytes.length);
        position = end;
        return bytes;
    }

    /** Points {@code part} at the next key or value of a scan, and moves past it. */
    public BufferInput nextPart(BufferInput part) throws EOFException {
        int length = readLength();
        part.position = advance(length);
        part.end = position;
        part.array = array;
        return part;
    }

    /** How many values are left of a scan, if all are as long as the next. */
    public int estimateParts() throws EOFException {
        if (position == end) {
            return 0;
        }
        int length = readLength();
        position -= Integer.BYTES;
        return available() / (Integer.BYTES + length);
    }

    /** Reads all that is left of a scan of values. */
    public <E> void readParts(TypeSerializer<E> serializer, List<E> into) throws IOException {
        // Kept in locals, so that finding the next value does not wait for the last one's reads.
        long last = end;
        for (long next = position; next < last; ) {
            long start = next + Integer.BYTES;
            RawMemory.checkRange((int) (last - next), 0, Integer.BYTES);
            int length = lengthIn(array, next);
            RawMemory.checkRange((int) (last - start), 0, length);
            next = start + length;
            position = start;
            end = next;
            into.add(serializer.deserialize(this));
        }
    }

    /** Takes off the end of a scan of values that was cut short: the key to go on after. */
    public byte[] takeLastKey() {
        RawMemory.checkRange(available(), 0, Integer.BYTES);
        end -= Integer.BYTES;
        int length = lengthIn(array, end);
        RawMemory.checkRange(available(), 0, length);
        end -= length;
        byte[] key = new byte[length];
        RawMemory.copy(array, end, key, ARRAY_START, length);
        return key;
    }

    private int readLength() throws EOFException {
        return lengthIn(array, advance(Integer.BYTES));
    }

    /** The length that the engine puts before each part of a scan, found at {@code offset}. */
    public static int lengthAt(byte[] scanned, int offset) {
        RawMemory.checkRange(scanned.length, offset, Integer.BYTES);
        return lengthIn(scanned, ARRAY_START + offset);
    }

    private static int lengthIn(@Nullable byte[] array, long address) {
        return RawMemory.littleEndian(UNSAFE.getInt(array, address));
    }

    private long advance(int bytes) throws EOFException {
        long start = position;
        if (Integer.toUnsignedLong(bytes) > end - start) {
            throw new EOFException("The serializer reads more bytes than were written.");
        }
        position = start + bytes;
        return start;
    }

    @Override
    public boolean readBoolean() throws IOException {
        return readByte() != 0;
    }

    @Override
    public byte readByte() throws IOException {
        return UNSAFE.getByte(array, advance(Byte.BYTES));
    }

    @Override
    public int readUnsignedByte() throws IOException {
        return readByte() & 0xFF;
    }

    @Override
    public short readShort() throws IOException {
        return bigEndian(UNSAFE.getShort(array, advance(Short.BYTES)));
    }

    @Override
    public int readUnsignedShort() throws IOException {
        return readShort() & 0xFFFF;
    }

    @Override
    public char readChar() throws IOException {
        return (char) readShort();
    }

    @Override
    public int readInt() throws IOException {
        return bigEndian(UNSAFE.getInt(array, advance(Integer.BYTES)));
    }

    @Override
    public long readLong() throws IOException {
        return bigEndian(UNSAFE.getLong(array, advance(Long.BYTES)));
    }

    @Override
    public float readFloat() throws IOException {
        return Float.intBitsToFloat(readInt());
    }

    @Override
    public double readDouble() throws IOException {
        return Double.longBitsToDouble(readLong());
    }

    @Override
    public void readFully(byte[] target) throws IOException {
        readFully(target, 0, target.length);
    }

    @Override
    public void readFully(byte[] target, int offset, int length) throws IOException {
        RawMemory.checkRange(target.length, offset, length);
        RawMemory.copy(array, advance(length), target, ARRAY_START + offset, length);
    }

    @Override
    public int read(byte[] target) throws IOException {
        return read(target, 0, target.length);
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
        int count = Math.min(length, available());
        readFully(target, offset, count);
        return count == 0 && length > 0 ? -1 : count;
    }

    @Override
    public int skipBytes(int bytes) {
        int count = Math.max(0, Math.min(bytes, available()));
        position += count;
        return count;
    }

    @Override
    public void skipBytesToRead(int bytes) throws IOException {
        advance(Math.max(0, bytes));
    }

    @Override
    public String readUTF() throws IOException {
        return DataInputStream.readUTF(this);
    }

    @Nullable
    @Override
    public String readLine() throws IOException {
        if (available() == 0) {
            return null;
        }
        StringBuilder line = new StringBuilder();
        while (available() > 0) {
            char next = (char) readUnsignedByte();
            if (next == '\n') {
                break;
            }
            line.append(next);
        }
        int last = line.length() - 1;
        return last >= 0 && line.charAt(last) == '\r' ? line.substring(0, last) : line.toString();
    }
}
