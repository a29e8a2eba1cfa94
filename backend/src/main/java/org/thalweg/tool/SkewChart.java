package org.thalweg.tool;

import java.io.PrintStream;
import java.util.Arrays;
import java.util.Locale;
import org.apache.commons.lang3.StringUtils;

/** A bar chart of size by key group. A bar shows the largest of its groups, so no spike is lost. */
final class SkewChart {
    private static final int MOST_BARS = 64;
    private static final int HEIGHT = 4;
    private static final String EIGHTHS = " ▁▂▃▄▅▆▇█";

    private SkewChart() {}

    static void print(long[] bytes, PrintStream out) {
        int groupsPerBar = (bytes.length + MOST_BARS - 1) / MOST_BARS;
        long[] bars = new long[(bytes.length + groupsPerBar - 1) / groupsPerBar];
        int largest = 0;
        for (int group = 0; group < bytes.length; group++) {
            bars[group / groupsPerBar] = Math.max(bars[group / groupsPerBar], bytes[group]);
            largest = bytes[group] > bytes[largest] ? group : largest;
        }
        double mean = (double) Arrays.stream(bytes).sum() / bytes.length;
        out.println(
                String.format(
                        Locale.ROOT,
                        "  Size by key group. The largest is %d, with %s: %.1f times the mean.",
                        largest,
                        Table.bytes(bytes[largest]),
                        bytes[largest] / mean));
        for (int level = HEIGHT - 1; level >= 0; level--) {
            StringBuilder line = new StringBuilder("  │");
            for (long bar : bars) {
                int eighths = (int) Math.ceil(8.0 * HEIGHT * bar / bytes[largest]) - 8 * level;
                line.append(EIGHTHS.charAt(Math.max(0, Math.min(8, eighths))));
            }
            out.println(StringUtils.stripEnd(line.toString(), " "));
        }
        out.println(
                "   0"
                        + (bytes.length > 1
                                ? StringUtils.leftPad(" " + (bytes.length - 1), bars.length - 1)
                                : ""));
    }
}
