package org.thalweg.text;

import org.apache.flink.annotation.Internal;

/** Keeps users' text, such as state names and keys, from breaking a line or steering a terminal. */
@Internal
public final class Printable {
    private Printable() {}

    /** The text with its control and other invisible characters written as escapes. */
    public static String of(String text) {
        StringBuilder printable = new StringBuilder(text.length());
        text.codePoints()
                .forEach(
                        point -> {
                            if (isInvisible(point)) {
                                printable.append(String.format("\\u%04x", point));
                            } else {
                                printable.appendCodePoint(point);
                            }
                        });
        return printable.toString();
    }

    private static boolean isInvisible(int point) {
        int type = Character.getType(point);
        return type == Character.CONTROL
                || type == Character.FORMAT
                || type == Character.SURROGATE
                || type == Character.LINE_SEPARATOR
                || type == Character.PARAGRAPH_SEPARATOR;
    }
}
