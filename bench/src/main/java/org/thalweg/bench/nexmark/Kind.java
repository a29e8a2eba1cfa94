package org.thalweg.bench.nexmark;

import java.util.Locale;

/** What an event is. The views select by {@link #code}. */
enum Kind {
    PERSON(0),
    AUCTION(1),
    BID(2),
    /** Marks a column that every event has. */
    ANY(-1);

    final int code;

    Kind(int code) {
        this.code = code;
    }

    String viewName() {
        return name().toLowerCase(Locale.ROOT);
    }
}
