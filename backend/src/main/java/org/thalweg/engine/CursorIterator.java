package org.thalweg.engine;

import java.io.IOException;
import java.util.NoSuchElementException;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.FlinkRuntimeException;
import org.apache.flink.util.function.FunctionWithException;

/** The entries of a cursor as objects, each made when it is asked for. */
public final class CursorIterator<T> implements CloseableIterator<T> {
    private final Cursor cursor;
    private final FunctionWithException<Cursor, T, IOException> reader;
    private boolean atUnreadEntry;

    public CursorIterator(Cursor cursor, FunctionWithException<Cursor, T, IOException> reader) {
        this.cursor = cursor;
        this.reader = reader;
    }

    @Override
    public boolean hasNext() {
        atUnreadEntry = atUnreadEntry || cursor.next();
        return atUnreadEntry;
    }

    @Override
    public T next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        atUnreadEntry = false;
        try {
            return reader.apply(cursor);
        } catch (IOException e) {
            throw new FlinkRuntimeException("Could not deserialize stored state.", e);
        }
    }

    @Override
    public void close() {
        cursor.close();
    }
}
