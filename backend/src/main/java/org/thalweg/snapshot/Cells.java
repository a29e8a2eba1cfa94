package org.thalweg.snapshot;

import org.thalweg.engine.Cursor;

/** A cursor that always stands on a cell, or at the end, and spells keys as savepoints do. */
final class Cells implements AutoCloseable {
    /** The key group after the last cell. */
    static final int END = Integer.MAX_VALUE;

    final Cursor cursor;
    private final int prefixBytes;
    private int keyGroup;

    Cells(Cursor cursor, int prefixBytes) {
        this.cursor = cursor;
        this.prefixBytes = prefixBytes;
        try {
            advance();
        } catch (RuntimeException e) {
            cursor.close();
            throw e;
        }
    }

    void advance() {
        keyGroup = cursor.next() ? cursor.keyGroup() : END;
    }

    int keyGroup() {
        return keyGroup;
    }

    boolean continuesRow() {
        return keyGroup != END && !cursor.startsRow();
    }

    /** A fresh array with the key group, the row's key and, if asked, the cell's key. */
    byte[] key(boolean withCell) {
        byte[] row = cursor.row();
        int cellLength = withCell ? cursor.cellLength() : 0;
        byte[] key = new byte[prefixBytes + row.length + cellLength];
        key[0] = (byte) (keyGroup >>> Byte.SIZE);
        key[prefixBytes - 1] = (byte) keyGroup;
        System.arraycopy(row, 0, key, prefixBytes, row.length);
        if (cellLength > 0) {
            System.arraycopy(cursor.cell(), 0, key, prefixBytes + row.length, cellLength);
        }
        return key;
    }

    @Override
    public void close() {
        cursor.close();
    }
}
