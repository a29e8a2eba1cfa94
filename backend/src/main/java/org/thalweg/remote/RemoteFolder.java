package org.thalweg.remote;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.core.fs.EntropyInjector;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The folder where one store keeps what does not fit its local disk. No checkpoint refers to it.
 *
 * <p>It comes into being with its first file. The root above it is never removed: no file system
 * can do that safely while a neighbour may be creating a folder there.
 */
final class RemoteFolder {
    private static final Logger LOG = LoggerFactory.getLogger(RemoteFolder.class);

    /** The folders of this process's open stores, which remove their own. */
    private static final Set<String> IN_USE = ConcurrentHashMap.newKeySet();

    private final FileSystem fileSystem;
    private final Path root;
    private final Attempt attempt;
    private final Path folder;
    private volatile boolean used;

    RemoteFolder(Path root, Attempt attempt) throws IOException {
        this.fileSystem = FileSystem.getUnguardedFileSystem(root.toUri());
        this.root = EntropyInjector.removeEntropyMarkerIfPresent(fileSystem, root);
        this.attempt = attempt;
        this.folder = new Path(this.root, attempt.folderName());
        IN_USE.add(folder.getName());
    }

    Path file(String name) {
        return new Path(folder, name);
    }

    FSDataOutputStream create(Path file) throws IOException {
        used = true;
        // Names are unique, and asking an object store whether one exists costs a request.
        return fileSystem.create(file, FileSystem.WriteMode.OVERWRITE);
    }

    /** Removes the folders of the attempts that this one has replaced. */
    void removeLeftovers() {
        FileStatus[] siblings;
        try {
            siblings = fileSystem.listStatus(root);
        } catch (FileNotFoundException nothingYet) {
            return;
        } catch (IOException e) {
            LOG.warn("Could not look for folders that earlier attempts left in {}.", root, e);
            return;
        }
        if (siblings == null) {
            return;
        }
        for (FileStatus sibling : siblings) {
            String name = sibling.getPath().getName();
            if (!IN_USE.contains(name)
                    && Attempt.parse(name).filter(attempt::replaces).isPresent()) {
                LOG.info("Removing {}, which an earlier attempt left.", sibling.getPath());
                delete(sibling.getPath());
            }
        }
    }

    /** A failure costs only space, until a later attempt tries again. */
    void delete(Path path) {
        try {
            if (!fileSystem.delete(path, true) && fileSystem.exists(path)) {
                LOG.warn("Could not remove {}.", path);
            }
        } catch (IOException e) {
            LOG.warn("Could not remove {}.", path, e);
        }
    }

    void remove() {
        if (used) {
            // A cancelled task arrives interrupted, and object store clients then refuse to work.
            boolean interrupted = Thread.interrupted();
            try {
                delete(folder);
            } finally {
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
            }
        }
        IN_USE.remove(folder.getName());
    }
}
