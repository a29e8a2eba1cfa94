package org.thalweg.engine;

import static org.apache.flink.core.memory.MemoryUtils.UNSAFE;

import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;

/**
 * A way to the rows of a {@link Store}, for one thread at a time. {@link #close} waits for another
 * thread's operation; after it every call throws.
 *
 * <p>Arguments are written to {@link #input()} one after the other, and each operation is one JNI
 * call that passes only their bounds:
 *
 * <pre>{@code
 * int start = session.begin();
 * session.input().write(rowKey);
 * session.selectRow(state, keyGroup, start);
 * session.input().write(cellKey);
 * session.endCell();
 * session.input().write(value);
 * session.putCell();
 * }</pre>
 *
 * <p>A result stays in {@link #output()} until the next {@link #begin}.
 */
public final class Session implements AutoCloseable {
    private static final int INITIAL_BYTES = 4 * 1024;

    /** Larger buffers are given back after use. */
    private static final int RETAINED_BYTES = 256 * 1024;

    private static final int PIECE_BYTES = RETAINED_BYTES / 2;
    private static final int MAX_INPUT_BYTES = Integer.MAX_VALUE - 8;

    private final Store store;
    private final boolean manualClock;
    private final Users users = new Users();
    private final BufferOutput input = new BufferOutput(this);
    private final BufferInput output = new BufferInput();

    /** Zero once closed. The first word at this address is the address of the output. */
    private long session;

    private int prefixLength;
    private boolean oversized;
    private int operations;

    private int target;
    private int rowStart;
    private int rowEnd;
    private int cellEnd;

    Session(Store store) {
        this.store = store;
        this.manualClock = store.hasManualClock();
        this.session = open(store.handle());
    }

    public BufferOutput input() {
        return input;
    }

    public BufferInput output() {
        return output;
    }

    /** Starts an operation: drops all input but the prefix, and returns the position after it. */
    public int begin() {
        users.enter();
        operations++;
        input.rewind(prefixLength);
        if (oversized || manualClock) {
            maintain();
        }
        return prefixLength;
    }

    /** Gives back large buffers now, where the next operation may be long in coming. */
    public void trim() {
        if (oversized) {
            begin();
        }
    }

    /**
     * Adds a job's object to the input. A lazy view may call a state while it is being serialized,
     * which replaces the input and the selected row, so this operation must not go on.
     */
    public <T> void serialize(T object, TypeSerializer<T> serializer) throws IOException {
        int operation = operations;
        serializer.serialize(object, input);
        if (operation != operations) {
            throw new IllegalStateException(
                    "Keyed state was used while a value was being serialized for it, by that value or by another thread. Copy a lazy view of state before storing it.");
        }
    }

    /** Keeps what has been written so far at the start of the input, for later operations. */
    public void keepAsPrefix() {
        prefixLength = input.position();
    }

    public void dropPrefix() {
        prefixLength = 0;
    }

    /** Takes the input from {@code start} on as the key of the row, or as the timer, to work on. */
    public void selectRow(int state, int keyGroup, int start) {
        target = state << Short.SIZE | keyGroup;
        rowStart = start;
        rowEnd = input.position();
    }

    /** Begins an operation on the row, or the timer, whose key is at hand as bytes. */
    public void beginRow(int state, int keyGroup, byte[] key, int from, int to) {
        int start = begin();
        input.write(key, from, to - from);
        selectRow(state, keyGroup, start);
    }

    public void beginRow(int state, int keyGroup, byte[] key) {
        beginRow(state, keyGroup, key, 0, key.length);
    }

    /** Whether the elements after the row are enough for one call. Many go in several. */
    public boolean holdsPiece() {
        return input.position() - rowEnd > PIECE_BYTES;
    }

    /** Takes the input after the row as the key of a cell whose value follows. */
    public void endCell() {
        cellEnd = input.position();
    }

    /** Adds an element of a list, after its length. */
    public <T> void addElement(T element, TypeSerializer<T> serializer) throws IOException {
        int mark = beginElement();
        serialize(element, serializer);
        input.patchLength(mark);
    }

    /** Adds an element that is at hand as bytes. */
    public void addElement(byte[] bytes, int from, int to) {
        int mark = beginElement();
        input.write(bytes, from, to - from);
        input.patchLength(mark);
    }

    private int beginElement() {
        int mark = input.position();
        input.writeInt(0);
        return mark;
    }

    /** Reads the row's value, if there is one. */
    public boolean get() {
        return receive(get(session, target, rowStart, rowEnd));
    }

    /** Makes the input after the row its value. */
    public void put() {
        put(session, target, rowStart, rowEnd, input.position());
    }

    public void clear() {
        clear(session, target, rowStart, rowEnd);
    }

    public boolean isEmpty() {
        return isEmpty(session, target, rowStart, rowEnd);
    }

    /** Reads the cell whose key is the input after the row, if there is one. */
    public boolean getCell() {
        return receive(getCell(session, target, rowStart, rowEnd, input.position()));
    }

    public boolean containsCell() {
        return containsCell(session, target, rowStart, rowEnd, input.position());
    }

    public void removeCell() {
        removeCell(session, target, rowStart, rowEnd, input.position());
    }

    /** Makes the input after {@link #endCell} the value of that cell. */
    public void putCell() {
        putCell(session, target, rowStart, rowEnd, cellEnd, input.position());
    }

    /** Adds the elements after the row to its list. */
    public void append() {
        writeList(false);
    }

    /** Adds the elements after the row to its list, or makes them the whole list. */
    public void writeList(boolean replace) {
        writeList(session, target, rowStart, rowEnd, input.position(), replace);
    }

    /**
     * Reads the row's cells in order, and says whether there may be more. Each key and value comes
     * after its length; see {@link BufferInput#nextPart} and {@link BufferInput#takeLastKey}.
     *
     * @param resume whether to start after the cell whose key is the input after the row
     */
    public boolean scan(boolean resume, boolean withKeys, int maxCells, int maxBytes) {
        int end = resume ? input.position() : -1;
        int result = scan(session, target, rowStart, rowEnd, end, withKeys, maxCells, maxBytes);
        boolean more = result < 0;
        receive(more ? ~result : result);
        return more;
    }

    /** The row as it is now, unaffected by later writes. */
    public View viewRow() {
        return new View(viewRow(session, target, rowStart, rowEnd));
    }

    /** Returns whether the head of the queue changed. */
    public boolean addTimer() {
        return addTimer(session, target, rowStart, rowEnd);
    }

    /** Returns whether the head of the queue changed. */
    public boolean removeTimer() {
        return removeTimer(session, target, rowStart, rowEnd);
    }

    /** Reads the head of the queue, if there is one, after removing the present one if asked to. */
    public boolean peekTimer(int state, boolean pollFirst) {
        users.enter();
        return receive(peekTimer(session, state, pollFirst));
    }

    @Override
    public void close() {
        if (!users.close()) {
            throw new IllegalStateException(
                    "Another thread is still using keyed state, so its buffers cannot be freed.");
        }
        long closing = session;
        session = 0;
        input.moveTo(0, 0);
        output.pointAt(0, 0);
        if (closing != 0) {
            close(closing);
        }
    }

    void growInput(long neededBytes) {
        if (neededBytes > MAX_INPUT_BYTES) {
            throw new EngineException(
                    "The state '"
                            + store.nameOf(target >>> Short.SIZE)
                            + "' refuses a value of 2 GiB or more. The limit is 1 GiB.");
        }
        // The slack keeps the copying linear while a large value is written piece by piece.
        resizeInput(Math.min(neededBytes + neededBytes / 2, MAX_INPUT_BYTES));
        oversized |= neededBytes > RETAINED_BYTES;
    }

    private void resizeInput(long bytes) {
        int capacity = (int) Math.max(bytes, INITIAL_BYTES);
        input.moveTo(resizeInput(session, capacity), capacity);
    }

    private boolean receive(int length) {
        if (length < 0) {
            return false;
        }
        output.pointAt(UNSAFE.getLong(session), length);
        if (length > RETAINED_BYTES) {
            oversized = true;
        }
        return true;
    }

    private void maintain() {
        store.synchronizeClock();
        if (oversized) {
            oversized = prefixLength > RETAINED_BYTES;
            output.pointAt(0, 0);
            dropOutput(session);
            resizeInput(prefixLength);
        }
    }

    private static native long open(long store);

    private static native void close(long session);

    private static native long resizeInput(long session, int capacity);

    private static native void dropOutput(long session);

    private static native int get(long session, int target, int rowStart, int rowEnd);

    private static native void put(long session, int target, int rowStart, int rowEnd, int end);

    private static native void clear(long session, int target, int rowStart, int rowEnd);

    private static native boolean isEmpty(long session, int target, int rowStart, int rowEnd);

    private static native int getCell(long session, int target, int rowStart, int rowEnd, int end);

    private static native boolean containsCell(
            long session, int target, int rowStart, int rowEnd, int end);

    private static native void removeCell(
            long session, int target, int rowStart, int rowEnd, int end);

    private static native void putCell(
            long session, int target, int rowStart, int rowEnd, int cellEnd, int end);

    private static native void writeList(
            long session, int target, int rowStart, int rowEnd, int end, boolean replace);

    private static native int scan(
            long session,
            int target,
            int rowStart,
            int rowEnd,
            int end,
            boolean withKeys,
            int maxCells,
            int maxBytes);

    private static native long viewRow(long session, int target, int rowStart, int rowEnd);

    private static native boolean addTimer(long session, int target, int rowStart, int rowEnd);

    private static native boolean removeTimer(long session, int target, int rowStart, int rowEnd);

    private static native int peekTimer(long session, int state, boolean pollFirst);
}
