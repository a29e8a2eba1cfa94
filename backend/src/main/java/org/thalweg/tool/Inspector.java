package org.thalweg.tool;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateObject;
import org.thalweg.engine.Cursor;
import org.thalweg.engine.Shape;
import org.thalweg.engine.View;
import org.thalweg.restore.Archive;
import org.thalweg.snapshot.MetaStream;

/** Counts the live entries of one operator, one subtask and one state at a time. */
final class Inspector {
    private final OperatorSummary summary;
    private final LargestKeys largest;
    private final Progress progress;

    private Inspector(OperatorState operator, int topKeys, Progress progress) {
        this.summary = new OperatorSummary(operator);
        this.largest = new LargestKeys(topKeys);
        this.progress = progress;
    }

    static Inspection run(Checkpoint checkpoint, int topKeys, Progress progress)
            throws IOException {
        CheckpointMetadata metadata = checkpoint.readMetadata();
        List<OperatorState> operators =
                metadata.getOperatorStates().stream()
                        .filter(operator -> operator.getStateSize() > 0)
                        .sorted(Comparator.comparingLong(OperatorState::getStateSize).reversed())
                        .collect(Collectors.toList());
        progress.start(
                operators.stream()
                        .flatMap(operator -> operator.getStates().stream())
                        .mapToLong(subtask -> subtask.getManagedKeyedState().getStateSize())
                        .sum());
        List<OperatorSummary> summaries = new ArrayList<>();
        for (OperatorState operator : operators) {
            summaries.add(new Inspector(operator, topKeys, progress).summarize(operator));
        }
        return new Inspection(
                checkpoint.metadataFile().getParent().toString(),
                metadata.getCheckpointId(),
                summaries);
    }

    private OperatorSummary summarize(OperatorState operator) throws IOException {
        summary.nonKeyedBytes = operator.getStateSize();
        for (OperatorSubtaskState subtask : operator.getStates()) {
            for (KeyedStateHandle keyed : subtask.getManagedKeyedState()) {
                summary.nonKeyedBytes -= keyed.getStateSize();
                for (StateObject part : Handles.unwrap(keyed).collect(Collectors.toList())) {
                    count(part, keyed.getKeyGroupRange());
                }
            }
        }
        summary.states.sort(
                Comparator.<OperatorSummary.State>comparingLong(state -> state.bytes).reversed());
        summary.largestKeys.addAll(largest.largestFirst());
        return summary;
    }

    private void count(StateObject part, KeyGroupRange owned) throws IOException {
        if (!(part instanceof IncrementalRemoteKeyedStateHandle)
                || !MetaStream.isThalweg(
                        ((IncrementalRemoteKeyedStateHandle) part).getMetaDataStateHandle())) {
            summary.otherKeyedBytes += part.getStateSize();
            progress.advance(part.getStateSize());
            return;
        }
        IncrementalRemoteKeyedStateHandle handle = (IncrementalRemoteKeyedStateHandle) part;
        KeyGroupRange keyGroups = handle.getKeyGroupRange().getIntersection(owned);
        if (keyGroups.getNumberOfKeyGroups() == 0
                || keyGroups.getEndKeyGroup() >= summary.keyGroupBytes.length) {
            throw new IOException(
                    "The metadata gives operator "
                            + summary.id
                            + " key groups that do not fit together.");
        }
        try (Archive archive = Archive.open(handle);
                View view = archive.view()) {
            KeyReader keys = new KeyReader(archive.meta().serializers());
            List<Archive.State> states = archive.states();
            double storedBytes =
                    Math.max(1, states.stream().mapToLong(state -> state.storedBytes).sum());
            for (Archive.State state : states) {
                double share = state.storedBytes / storedBytes / keyGroups.getNumberOfKeyGroups();
                try (Cursor cursor = view.cells(state.id, keyGroups)) {
                    count(state, cursor, keys, (long) (share * handle.getStateSize()));
                }
            }
        }
    }

    private void count(
            Archive.State state, Cursor cursor, KeyReader keys, long progressPerKeyGroup) {
        OperatorSummary.State total = summary.state(state.name, state.shape);
        total.storedBytes += state.storedBytes;
        // A timer starts with its timestamp.
        int keyStart = state.shape == Shape.TIMERS ? Long.BYTES : 0;
        // The cell keys of a list are sequence numbers that the engine added.
        boolean cellKeysAreData = state.shape == Shape.MAP;
        boolean more = cursor.next();
        while (more) {
            int keyGroup = cursor.keyGroup();
            KeyTally tally = new KeyTally(state.name, keyGroup, keys, largest);
            while (more && cursor.keyGroup() == keyGroup) {
                byte[] row = cursor.row();
                long entries = 0;
                long bytes = row.length;
                do {
                    entries++;
                    bytes += cursor.valueLength() + (cellKeysAreData ? cursor.cellLength() : 0);
                    more = cursor.next();
                } while (more && !cursor.startsRow());
                total.rows++;
                total.entries += entries;
                total.bytes += bytes;
                summary.keyGroupBytes[keyGroup] += bytes;
                tally.addRow(row, Math.min(keyStart, row.length), entries, bytes);
            }
            tally.finish();
            progress.advance(progressPerKeyGroup);
        }
    }
}
