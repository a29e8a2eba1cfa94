package org.thalweg.oracle;

import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateUtil;
import org.apache.flink.util.function.ThrowingConsumer;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Coordinator;

/**
 * One seeded history, lived by Thalweg and by RocksDB. Only Thalweg is short of memory and has its
 * checkpoints overlap, abort and go unconfirmed; RocksDB just takes those that complete.
 */
final class History implements AutoCloseable {
    static final int BUDGET_MEBIBYTES = 8;

    private static final int CHECKPOINTS_PER_ATTEMPT = 6;
    private static final List<Fate> FATES = List.of(Fate.values());

    private final SplittableRandom random;
    private final Mix mix = new Mix();
    private final Job thalweg;
    private final Job rocksDb;
    private final Deque<Checkpoint> inProgress = new ArrayDeque<>();
    private long steps;
    private String doing = "starting";

    private enum Fate {
        CONFIRMED,
        COMPLETED_UNNOTICED,
        CANCELLED,
        ABORTED_AFTER_UPLOAD,
        ABORTED_AFTER_ACKNOWLEDGING;

        boolean completes() {
            return this == CONFIRMED || this == COMPLETED_UNNOTICED;
        }
    }

    private record Checkpoint(Coordinator.Pending pending, Fate fate) {}

    /** How one attempt of the job gives way to the next. */
    enum Restart {
        FAILOVER,
        RESCALE,
        NATIVE_SAVEPOINT,
        /** Each backend goes on from the other's canonical savepoint. */
        SWAP
    }

    History(long seed, Path folder) throws Exception {
        random = new SplittableRandom(seed);
        Keys keys = seed % 2 == 0 ? Keys.TEXT : Keys.NUMBER;
        int maxParallelism = List.of(128, 300, 7).get(Math.floorMod(seed, 3));
        thalweg =
                new Job(
                        Backend.THALWEG,
                        folder,
                        BUDGET_MEBIBYTES,
                        settings(seed, folder),
                        keys,
                        maxParallelism);
        // Within managed memory, RocksDB flushes thousands of tiny files for this many states.
        Configuration unlimited = new Configuration();
        unlimited.setString("state.backend.rocksdb.memory.managed", "false");
        rocksDb = new Job(Backend.ROCKSDB, folder, 256, unlimited, keys, maxParallelism);
        thalweg.start(1, List.of());
        rocksDb.start(1, List.of());
    }

    /** No setting may change an answer, so seeds take turns among them. */
    private static Configuration settings(long seed, Path folder) {
        String remote = folder.resolve("remote").toUri().toString();
        Map<String, String> settings =
                switch (Math.floorMod(seed, 5)) {
                    case 1 -> Map.of("tiering.remote-dir", remote, "tiering.local-quota", "16 MB");
                    case 2 -> Map.of("separation.mode", "always", "restore.mode", "eager");
                    case 3 ->
                            Map.of(
                                    "cache.values",
                                    "false",
                                    "cache.joins",
                                    "false",
                                    "filter.point-reads",
                                    "false",
                                    "filter.map-scans",
                                    "false",
                                    "tuner.mode",
                                    "disabled",
                                    "compression",
                                    "none");
                    case 4 ->
                            Map.of(
                                    "tiering.remote-dir",
                                    remote,
                                    "tiering.local-quota",
                                    "24 MB",
                                    "separation.mode",
                                    "always",
                                    "restore.mode",
                                    "lazy",
                                    "compression",
                                    "all",
                                    "tuner.mode",
                                    "forceful");
                    default -> Map.of();
                };
        Configuration configuration = new Configuration();
        configuration.setString("state.backend.thalweg.memory.list-on-heap", "1 MB");
        settings.forEach(
                (key, value) -> configuration.setString("state.backend.thalweg." + key, value));
        return configuration;
    }

    /** Where the history stands, for the message of a failure. */
    String position() {
        return "step " + steps + ", " + doing;
    }

    /** Makes calls with checkpoints among them, of which at least one completes. */
    void run(int calls) throws Exception {
        int sureToComplete = random.nextInt(CHECKPOINTS_PER_ATTEMPT - 2, CHECKPOINTS_PER_ATTEMPT);
        for (int round = 0; round < CHECKPOINTS_PER_ATTEMPT; round++) {
            makeCalls(calls / CHECKPOINTS_PER_ATTEMPT * 3 / 4);
            Fate fate = FATES.get(random.nextInt(round == sureToComplete ? 2 : FATES.size()));
            trigger(
                    random.nextInt(12) == 0
                            ? CheckpointType.FULL_CHECKPOINT
                            : CheckpointType.CHECKPOINT,
                    fate);
            makeCalls(calls / CHECKPOINTS_PER_ATTEMPT / 4);
            settle(random.nextInt(2));
        }
        settle(0);
    }

    void restart(Restart restart) throws Exception {
        int before = thalweg.subtasks().size();
        int parallelism =
                restart == Restart.FAILOVER ? before : (before + random.nextInt(2)) % 3 + 1;
        doing = restart + " from parallelism " + before + " to " + parallelism;
        if (restart == Restart.FAILOVER || restart == Restart.RESCALE) {
            thalweg.start(parallelism, thalweg.coordinator.latest());
            rocksDb.start(parallelism, rocksDb.coordinator.latest());
            return;
        }
        boolean swap = restart == Restart.SWAP;
        SavepointType type =
                SavepointType.savepoint(
                        swap ? SavepointFormatType.CANONICAL : SavepointFormatType.NATIVE);
        Coordinator.Pending ours = thalweg.coordinator.trigger(type, thalweg.subtasks());
        Coordinator.Pending theirs = rocksDb.coordinator.trigger(type, rocksDb.subtasks());
        makeCalls(500);
        doing = restart + " from parallelism " + before + " to " + parallelism;
        List<KeyedStateHandle> ofThalweg = ours.acknowledge();
        List<KeyedStateHandle> ofRocksDb = theirs.acknowledge();
        thalweg.start(parallelism, swap ? ofRocksDb : ofThalweg);
        rocksDb.start(parallelism, swap ? ofThalweg : ofRocksDb);
        // As under NO_CLAIM: after one full checkpoint the savepoint may go.
        trigger(CheckpointType.FULL_CHECKPOINT, Fate.CONFIRMED);
        settle(0);
        StateUtil.bestEffortDiscardAllStateObjects(ofThalweg);
        StateUtil.bestEffortDiscardAllStateObjects(ofRocksDb);
    }

    /** Compares all state, and returns the bytes of its values by the name of the state. */
    Map<String, Long> compareEverything() throws Exception {
        Map<String, Long> bytes = new LinkedHashMap<>();
        for (Calls calls : mix.all()) {
            doing = "reading all of '" + calls.name() + "'";
            bytes.put(calls.name(), compare(calls::readEverything).bytesSeen);
        }
        return bytes;
    }

    private void makeCalls(int count) throws Exception {
        for (int made = 0; made < count; made++) {
            steps++;
            thalweg.advanceClock(1);
            rocksDb.advanceClock(1);
            Calls calls = mix.pick(random);
            doing = calls.name();
            compare(calls::call);
        }
    }

    private Step compare(ThrowingConsumer<Step, Exception> move) throws Exception {
        long seed = random.nextLong();
        Step expected = new Step(rocksDb, seed);
        Step actual = new Step(thalweg, seed);
        move.accept(expected);
        move.accept(actual);
        actual.overwriteWritten();
        int first =
                Arrays.mismatch(
                        actual.seen.toArray(),
                        expected.seen.toArray(),
                        (a, b) -> Objects.equals(a, b) ? 0 : 1);
        if (first >= 0) {
            throw new AssertionError(
                    "Answer %d differs.%nThalweg: %s%nRocksDB: %s"
                            .formatted(
                                    first,
                                    around(first, actual.seen),
                                    around(first, expected.seen)));
        }
        return actual;
    }

    private static String around(int index, List<Object> answers) {
        return answers.subList(Math.max(0, index - 3), index)
                + " then "
                + answers.subList(index, Math.min(answers.size(), index + 3))
                + " of "
                + answers.size();
    }

    private void trigger(CheckpointType type, Fate fate) throws Exception {
        doing = "triggering a checkpoint";
        inProgress.add(new Checkpoint(thalweg.coordinator.trigger(type, thalweg.subtasks()), fate));
        if (fate.completes()) {
            Coordinator.Pending pending = rocksDb.coordinator.trigger(type, rocksDb.subtasks());
            pending.complete();
            pending.notifyCompleted();
        }
    }

    /** Lets the oldest checkpoints meet their fates, until this many are left in progress. */
    private void settle(int left) throws Exception {
        while (inProgress.size() > left) {
            Checkpoint checkpoint = inProgress.remove();
            Coordinator.Pending pending = checkpoint.pending();
            doing = "a checkpoint that is " + checkpoint.fate();
            switch (checkpoint.fate()) {
                case CONFIRMED, COMPLETED_UNNOTICED -> pending.complete();
                case ABORTED_AFTER_UPLOAD -> pending.upload();
                case ABORTED_AFTER_ACKNOWLEDGING -> pending.acknowledge();
                case CANCELLED -> {}
            }
            if (checkpoint.fate() == Fate.CONFIRMED) {
                pending.notifyCompleted();
            } else if (!checkpoint.fate().completes()) {
                pending.abort();
                if (random.nextBoolean()) {
                    pending.notifyAborted();
                }
            }
        }
    }

    @Override
    public void close() throws Exception {
        try (rocksDb) {
            thalweg.close();
        }
    }
}
