package org.thalweg.tool;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;

/** Where a checkpoint or savepoint lies. */
final class Checkpoint {
    private static final String METADATA = "_metadata";

    private final Path metadataFile;

    private Checkpoint(Path metadataFile) {
        this.metadataFile = metadataFile;
    }

    /** Tells a path that is no checkpoint from a checkpoint that has lost or damaged metadata. */
    static Checkpoint at(String pointer) throws WrongCall {
        try {
            Path path = new Path(pointer);
            FileSystem fileSystem = path.getFileSystem();
            FileStatus status = fileSystem.getFileStatus(path);
            path = status.getPath();
            if (!status.isDir()) {
                if (!path.getName().equals(METADATA) && !startsAsMetadata(path)) {
                    throw new WrongCall(
                            pointer + " is not the " + METADATA + " file of a checkpoint.");
                }
                return new Checkpoint(path);
            }
            if (!fileSystem.exists(new Path(path, METADATA)) && !isNamedAsCheckpoint(path)) {
                throw new WrongCall(pointer + " has no " + METADATA + " file." + suggestion(path));
            }
            return new Checkpoint(new Path(path, METADATA));
        } catch (FileNotFoundException e) {
            throw new WrongCall(pointer + " does not exist, or may not be read.");
        } catch (IOException | IllegalArgumentException e) {
            throw new WrongCall("Cannot open " + pointer + ": " + Reason.of(e));
        }
    }

    private static boolean startsAsMetadata(Path file) throws IOException {
        if (file.getFileSystem().getFileStatus(file).getLen() < Integer.BYTES) {
            return false;
        }
        try (DataInputStream in = open(file)) {
            return in.readInt() == Checkpoints.HEADER_MAGIC_NUMBER;
        }
    }

    private static boolean isNamedAsCheckpoint(Path folder) {
        return folder.getName().matches("chk-\\d+|savepoint-\\p{XDigit}{6}-\\p{XDigit}{12}");
    }

    private static String suggestion(Path folder) throws IOException {
        FileStatus[] children = folder.getFileSystem().listStatus(folder);
        List<String> names =
                Arrays.stream(children == null ? new FileStatus[0] : children)
                        .map(FileStatus::getPath)
                        .filter(Checkpoint::isNamedAsCheckpoint)
                        .map(Path::getName)
                        .sorted()
                        .limit(10)
                        .collect(Collectors.toList());
        return names.isEmpty()
                ? ""
                : " Name one of the folders in it: " + String.join(", ", names) + ".";
    }

    private static DataInputStream open(Path file) throws IOException {
        return new DataInputStream(new BufferedInputStream(file.getFileSystem().open(file)));
    }

    Path metadataFile() {
        return metadataFile;
    }

    CheckpointMetadata readMetadata() throws IOException {
        try (DataInputStream in = open(metadataFile)) {
            return Checkpoints.loadCheckpointMetadata(
                    in, Checkpoint.class.getClassLoader(), metadataFile.toString());
        } catch (FileNotFoundException e) {
            throw e;
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            // Flink allocates whatever length it reads, so damage can look like a lack of memory.
            throw new IOException(
                    "This Flink cannot read "
                            + metadataFile
                            + ". It is damaged, or from a newer Flink: "
                            + Reason.of(e),
                    e);
        }
    }
}
