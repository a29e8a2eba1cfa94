package org.thalweg.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.thalweg.e2e.Patience.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Runs {@link LedgerJob}, and holds its output against lines worked out with no state at all. */
final class Ledger {
    private final Cluster cluster;
    private final LedgerInput input;
    private final Path output;

    private final Set<Path> checkedFiles = new HashSet<>();
    private final BitSet records = new BitSet();
    private final BitSet timers = new BitSet();

    Ledger(Cluster cluster) throws IOException {
        this(cluster, new LedgerInput(1000, 100, 4000));
    }

    Ledger(Cluster cluster, LedgerInput input) throws IOException {
        this.cluster = cluster;
        this.input = input;
        this.output = Files.createTempDirectory(cluster.home, "ledger-");
    }

    Job submit(String... options) throws IOException, InterruptedException {
        return submit(Build.JOBS_JAR, options);
    }

    Job submit(Path jar, String... options) throws IOException, InterruptedException {
        List<String> arguments = new ArrayList<>(cluster.checkpointEvery("500ms"));
        arguments.addAll(List.of(options));
        arguments.addAll(
                List.of(
                        "--class",
                        LedgerJob.class.getName(),
                        jar.toString(),
                        output.toString(),
                        String.valueOf(input.keys),
                        String.valueOf(input.payloadBytes),
                        String.valueOf(input.rate),
                        input.pace.name()));
        return cluster.submit(arguments);
    }

    /**
     * Waits until the job has read every key again and committed the lines. Fails if a line is
     * wrong or repeated, or if one never comes.
     */
    void awaitExactRound(Job job) throws IOException {
        checkNewFiles();
        int goal = records.length() + input.keys;
        await("records and timers up to " + goal)
                .until(
                        () -> {
                            assertThat(job.hasEnded()).as("ended: %s", job.failures()).isFalse();
                            checkNewFiles();
                            return Math.min(records.nextClearBit(0), timers.nextClearBit(0));
                        },
                        firstMissing -> firstMissing >= goal);
    }

    /** Runs the job on Thalweg until each key was written and read back, with no failure. */
    void assertRunsOnThalweg(Job job) throws IOException, InterruptedException {
        awaitExactRound(job);
        awaitExactRound(job);
        assertThat(job.backend()).containsIgnoringCase("thalweg");
        assertThat(job.failures()).isEmpty();
    }

    private void checkNewFiles() throws IOException {
        for (Path file : Folders.committedFiles(output)) {
            if (checkedFiles.add(file)) {
                Files.readAllLines(file).forEach(this::check);
            }
        }
    }

    private void check(String line) {
        int record = Integer.parseInt(line.split(" ", 3)[1]);
        boolean isTimer = line.startsWith("timer");
        assertThat(line).isEqualTo(isTimer ? timerLine(record) : recordLine(record));

        BitSet seen = isTimer ? timers : records;
        assertThat(seen.get(record)).as("'%s' came twice", line).isFalse();
        seen.set(record);
    }

    private String timerLine(long record) {
        return "timer " + record + " key " + input.keyOf(record);
    }

    private String recordLine(long record) {
        long visit = record / input.keys;
        byte[] lastPayload = visit == 0 ? null : input.payloadOf(record - input.keys);
        long inMap = Math.min(visit, LedgerJob.MAP_ENTRIES);
        long inList = visit == 0 ? 0 : (visit - 1) % LedgerJob.LIST_ELEMENTS + 1;
        return "record %s payload %s map%s list%s"
                .formatted(
                        record,
                        Arrays.hashCode(lastPayload),
                        earlierRecordsOfKey(record, inMap),
                        earlierRecordsOfKey(record, inList));
    }

    private String earlierRecordsOfKey(long record, long count) {
        StringBuilder text = new StringBuilder();
        for (long back = count; back > 0; back--) {
            text.append(' ').append(record - back * input.keys);
        }
        return text.toString();
    }
}
