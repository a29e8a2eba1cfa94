package org.thalweg.tool;

import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.apache.commons.lang3.StringUtils;
import org.thalweg.text.Printable;

/** Aligned columns: figures first, and users' text, which may be of any width, after them. */
final class Table {
    private static final String[] UNITS = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};

    private final int figureColumns;
    private final List<String[]> rows = new ArrayList<>();

    Table(int figureColumns, String... headings) {
        this.figureColumns = figureColumns;
        add(headings);
    }

    static String bytes(long bytes) {
        if (bytes < 1024) {
            return bytes + " B";
        }
        int power = (Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes)) / 10;
        return String.format(
                Locale.ROOT, "%.1f %s", bytes / Math.pow(1024, power), UNITS[power - 1]);
    }

    static String count(long count) {
        return String.format(Locale.ROOT, "%,d", count);
    }

    static String count(long count, String noun) {
        return count(count) + " " + noun + (count == 1 ? "" : "s");
    }

    void add(String... cells) {
        rows.add(Arrays.stream(cells).map(Printable::of).toArray(String[]::new));
    }

    void print(PrintStream out) {
        int[] widths = new int[rows.get(0).length];
        rows.forEach(
                row ->
                        Arrays.setAll(
                                widths, column -> Math.max(widths[column], row[column].length())));
        widths[widths.length - 1] = 0;
        for (String[] row : rows) {
            StringBuilder line = new StringBuilder();
            for (int column = 0; column < row.length; column++) {
                line.append("  ")
                        .append(
                                column < figureColumns
                                        ? StringUtils.leftPad(row[column], widths[column])
                                        : StringUtils.rightPad(row[column], widths[column]));
            }
            out.println(line);
        }
    }
}
