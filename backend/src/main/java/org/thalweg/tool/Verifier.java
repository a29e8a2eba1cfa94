package org.thalweg.tool;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.StateObject;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.thalweg.engine.EngineException;
import org.thalweg.restore.Archive;
import org.thalweg.snapshot.MetaStream;
import org.thalweg.tool.Verdict.Finding;
import org.thalweg.tool.Verdict.Status;

/** Reads every byte of a checkpoint once, and goes on after a fault, so as to name them all. */
final class Verifier {
    private static final String FOREIGN = "Flink wrote it, and keeps no checksum of it.";
    private static final String ORPHANED = "The record of its checksum is damaged.";
    private static final String UNUSED =
            "A restore does not need it. It was listed to keep it for the running job.";

    private final Checkpoint checkpoint;
    private final Progress progress;
    private final Map<String, Finding> findings = new TreeMap<>();

    /** After a rescale, several subtasks list the same file. */
    private final Map<String, Boolean> visited = new HashMap<>();

    private final byte[] buffer = new byte[1 << 20];
    private long checkedBytes;

    Verifier(Checkpoint checkpoint, Progress progress) {
        this.checkpoint = checkpoint;
        this.progress = progress;
    }

    Verdict run() {
        try {
            List<StateObject> handles =
                    checkpoint.readMetadata().getOperatorStates().stream()
                            .flatMap(Handles::of)
                            .collect(Collectors.toList());
            note(
                    checkpoint.metadataFile(),
                    Status.UNCHECKED,
                    FOREIGN + " What Thalweg put into it is checked.");
            Set<String> counted = new HashSet<>();
            progress.start(
                    handles.stream()
                            .flatMap(Handles::streams)
                            .filter(stream -> counted.add(identity(stream)))
                            .mapToLong(StateObject::getStateSize)
                            .sum());
            // Checksums come first, as a file that one subtask merely lists may be another's state.
            List<String> whyUnchecked =
                    handles.stream().map(this::verify).collect(Collectors.toList());
            for (int i = 0; i < handles.size(); i++) {
                String reason = whyUnchecked.get(i);
                Handles.streams(handles.get(i))
                        .forEach(
                                stream ->
                                        visit(
                                                stream,
                                                Status.UNCHECKED,
                                                reason,
                                                () -> readThrough(stream)));
            }
        } catch (IOException e) {
            noteFailure(checkpoint.metadataFile(), e);
        }
        return new Verdict(findings.values(), checkedBytes);
    }

    /** Checks what has checksums, and returns why the handle's other streams go unchecked. */
    private String verify(StateObject handle) {
        if (!(handle instanceof IncrementalRemoteKeyedStateHandle)) {
            return FOREIGN;
        }
        IncrementalRemoteKeyedStateHandle keyed = (IncrementalRemoteKeyedStateHandle) handle;
        StreamStateHandle meta = keyed.getMetaDataStateHandle();
        try {
            if (!MetaStream.isThalweg(meta)) {
                return FOREIGN;
            }
        } catch (IOException unreadable) {
            // Reading it once more, below, tells a missing file from a damaged one.
        }
        boolean sound =
                visit(
                        meta,
                        Status.SOUND,
                        "",
                        () -> {
                            MetaStream.read(meta);
                            progress.advance(meta.getStateSize());
                        });
        return sound && verifyFiles(keyed) ? UNUSED : ORPHANED;
    }

    /** Returns whether the manifest and the metadata agree on the files. */
    private boolean verifyFiles(IncrementalRemoteKeyedStateHandle handle) {
        try (Archive archive = Archive.open(handle)) {
            for (Archive.File file : archive.files()) {
                if (file.handle == null) {
                    throw new IOException(
                            "It does not list the file " + file.id + ", which the state needs.");
                }
                visit(file.handle, Status.SOUND, "", () -> archive.verify(file, progress::advance));
            }
            return true;
        } catch (IOException | EngineException e) {
            note(checkpoint.metadataFile(), Status.DAMAGED, Reason.of(e));
            return false;
        }
    }

    /** Reads a stream unless that was done before, and returns whether it had no fault. */
    private boolean visit(
            StreamStateHandle stream, Status ifReadable, String reason, Reading reading) {
        return visited.computeIfAbsent(
                identity(stream),
                unread -> {
                    try {
                        checkLength(stream);
                        reading.run();
                    } catch (IOException | EngineException e) {
                        noteFailure(fileOf(stream), e);
                        return false;
                    }
                    note(fileOf(stream), ifReadable, reason);
                    checkedBytes += ifReadable == Status.SOUND ? stream.getStateSize() : 0;
                    return true;
                });
    }

    private static void checkLength(StreamStateHandle stream) throws IOException {
        Optional<Path> file = Handles.file(stream);
        if (file.isPresent()) {
            long length = file.get().getFileSystem().getFileStatus(file.get()).getLen();
            if (stream instanceof FileStateHandle && length != stream.getStateSize()) {
                throw new IOException(
                        "It has "
                                + length
                                + " bytes, and should have "
                                + stream.getStateSize()
                                + ".");
            }
        }
    }

    private void readThrough(StreamStateHandle stream) throws IOException {
        try (InputStream in = stream.openInputStream()) {
            for (long left = stream.getStateSize(); left > 0; ) {
                int read = in.read(buffer, 0, (int) Math.min(buffer.length, left));
                if (read < 0) {
                    throw new IOException("It ends " + left + " bytes early.");
                }
                left -= read;
                progress.advance(read);
            }
        }
    }

    private static String identity(StreamStateHandle stream) {
        return stream.getStreamStateHandleID().getKeyString();
    }

    private Path fileOf(StreamStateHandle stream) {
        return Handles.file(stream).orElse(checkpoint.metadataFile());
    }

    private void noteFailure(Path file, Exception failure) {
        if (failure instanceof FileNotFoundException) {
            note(file, Status.MISSING, "It does not exist, or may not be read.");
        } else {
            note(file, Status.DAMAGED, Reason.of(failure));
        }
    }

    private void note(Path file, Status status, String reason) {
        findings.merge(
                file.toString(), new Finding(file.toString(), status, reason), Finding::worse);
    }

    private interface Reading {
        void run() throws IOException;
    }
}
