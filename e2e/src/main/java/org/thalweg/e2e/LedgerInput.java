package org.thalweg.e2e;

import java.io.Serializable;
import java.util.SplittableRandom;

/** The input of {@link LedgerJob}: records 0, 1, 2 and so on, which visit the keys in turn. */
public final class LedgerInput implements Serializable {
    private static final long serialVersionUID = 1L;

    /** A prime, so that neighbouring records land on keys far apart. */
    private static final long STRIDE = 7919;

    final int keys;
    final int payloadBytes;
    final int rate;
    final Pace pace;

    enum Pace {
        PER_SECOND,
        /** For slow storage, where a fixed rate would queue records ahead of each barrier. */
        PER_CHECKPOINT
    }

    LedgerInput(int keys, int payloadBytes, int recordsPerSecond) {
        this(keys, payloadBytes, recordsPerSecond, Pace.PER_SECOND);
    }

    LedgerInput(int keys, int payloadBytes, int rate, Pace pace) {
        this.keys = keys;
        this.payloadBytes = payloadBytes;
        this.rate = rate;
        this.pace = pace;
    }

    long keyOf(long record) {
        return record * STRIDE % keys;
    }

    /** Random bytes, so that compression cannot shrink the state. */
    byte[] payloadOf(long record) {
        byte[] payload = new byte[payloadBytes];
        new SplittableRandom(record).nextBytes(payload);
        return payload;
    }
}
