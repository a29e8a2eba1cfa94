package org.thalweg.bench.direct;

import java.util.ArrayList;
import java.util.List;

/** How many operations one thread had done at each moment, and when it reached its full speed. */
final class Pace {
    /** Full speed is the mean over this much of the end. */
    static final double STEADY_SECONDS = 4;

    private static final double WINDOW_SECONDS = 0.25;
    private static final double RESOLUTION_SECONDS = 0.01;
    private static final double FULL_SPEED_SHARE = 0.8;

    private record Mark(double seconds, long operations) {}

    private final List<Mark> marks = new ArrayList<>();

    void note(double seconds, long operations) {
        if (marks.isEmpty() || seconds - last().seconds() >= RESOLUTION_SECONDS) {
            marks.add(new Mark(seconds, operations));
        }
    }

    double fullSpeed() {
        return speed(marks.get(indexAt(last().seconds() - STEADY_SECONDS)), last());
    }

    /** The start of the first window in which the thread came near its full speed. */
    double secondsToFullSpeed() {
        double enough = FULL_SPEED_SHARE * fullSpeed();
        for (Mark start : marks) {
            if (speed(start, marks.get(indexAt(start.seconds() + WINDOW_SECONDS))) >= enough) {
                return start.seconds();
            }
        }
        return last().seconds();
    }

    private Mark last() {
        return marks.get(marks.size() - 1);
    }

    /** The first mark from this time on, or else the last. */
    private int indexAt(double seconds) {
        int index = 0;
        while (index < marks.size() - 1 && marks.get(index).seconds() < seconds) {
            index++;
        }
        return index;
    }

    private static double speed(Mark from, Mark to) {
        return (to.operations() - from.operations()) / (to.seconds() - from.seconds());
    }
}
