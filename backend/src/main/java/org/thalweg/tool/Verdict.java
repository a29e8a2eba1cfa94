package org.thalweg.tool;

import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import org.thalweg.text.Printable;

/** What {@code verify} found. */
final class Verdict implements Report {
    /** From the best to the worst. A file with several parts has the status of its worst. */
    enum Status {
        SOUND,
        UNCHECKED,
        DAMAGED,
        MISSING;

        boolean isFault() {
            return this == DAMAGED || this == MISSING;
        }
    }

    /** What is known about one file. */
    static final class Finding {
        final String path;
        final Status status;
        final String reason;

        Finding(String path, Status status, String reason) {
            this.path = path;
            this.status = status;
            this.reason = reason;
        }

        Finding worse(Finding other) {
            return other.status.compareTo(status) > 0 ? other : this;
        }
    }

    private final boolean sound;
    private final long checkedBytes;
    private final List<Finding> files;

    Verdict(Collection<Finding> files, long checkedBytes) {
        this.sound = files.stream().noneMatch(file -> file.status.isFault());
        this.checkedBytes = checkedBytes;
        this.files = new ArrayList<>(files);
    }

    @Override
    public boolean sound() {
        return sound;
    }

    /** Faults come last, where a long list leaves them on the screen. */
    @Override
    public void print(PrintStream out) {
        for (Status status : new Status[] {Status.UNCHECKED, Status.DAMAGED, Status.MISSING}) {
            files.stream()
                    .filter(file -> file.status == status)
                    .forEach(
                            file -> {
                                out.println(
                                        Printable.of(
                                                String.format(
                                                        Locale.ROOT,
                                                        "%-9s  %s",
                                                        status,
                                                        file.path)));
                                out.println(Printable.of("           " + file.reason));
                            });
        }
        out.println();
        out.println(
                (sound ? "No damage found. " : "This checkpoint is damaged. ")
                        + "Checksums matched on "
                        + Table.bytes(checkedBytes)
                        + ". Of "
                        + Table.count(files.size(), "file")
                        + ": "
                        + count(Status.SOUND)
                        + " sound, "
                        + count(Status.UNCHECKED)
                        + " unchecked, "
                        + count(Status.DAMAGED)
                        + " damaged, "
                        + count(Status.MISSING)
                        + " missing.");
    }

    private String count(Status status) {
        return Table.count(files.stream().filter(file -> file.status == status).count());
    }
}
