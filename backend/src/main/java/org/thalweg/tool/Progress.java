package org.thalweg.tool;

import java.io.PrintStream;
import org.apache.commons.lang3.StringUtils;

/** A progress bar that redraws itself on one line of a terminal, and is silent elsewhere. */
final class Progress implements AutoCloseable {
    private static final int WIDTH = 40;

    private final PrintStream terminal;
    private final boolean visible;
    private long totalBytes;
    private long doneBytes;
    private int drawnPercent = -1;

    Progress(PrintStream terminal, boolean visible) {
        this.terminal = terminal;
        this.visible = visible;
    }

    void start(long totalBytes) {
        this.totalBytes = totalBytes;
        advance(0);
    }

    void advance(long bytes) {
        doneBytes += bytes;
        int percent = (int) Math.min(100, 100.0 * doneBytes / Math.max(1, totalBytes));
        if (visible && percent != drawnPercent) {
            drawnPercent = percent;
            String bar =
                    StringUtils.rightPad(
                            StringUtils.repeat('█', percent * WIDTH / 100), WIDTH, '░');
            terminal.print("\r" + bar + " " + percent + "% of " + Table.bytes(totalBytes));
            terminal.flush();
        }
    }

    @Override
    public void close() {
        if (drawnPercent >= 0) {
            terminal.print("\r" + StringUtils.repeat(' ', WIDTH + 24) + "\r");
            terminal.flush();
        }
    }
}
