package org.thalweg.engine;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import org.apache.flink.util.FileUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The folder of one store on a local disk. Its owner holds a {@link FolderLock} on it, so a folder
 * that can be locked was left by a process that died, whatever job or TaskManager it served.
 */
public final class LocalFolder implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(LocalFolder.class);

    private static final String PREFIX = "thalweg-store-";
    private static final int MAX_OWNER_CHARS = 100;
    private static final int CLAIM_ATTEMPTS = 5;

    private final Path path;
    private final FolderLock lock;

    private LocalFolder(Path path, FolderLock lock) {
        this.path = path;
        this.lock = lock;
    }

    /**
     * Makes a folder under one of the roots that work, chosen at random to spread the load.
     *
     * @param owner any text; what is harmless of it goes into the folder's name
     */
    public static LocalFolder claim(List<Path> roots, String owner) throws IOException {
        NativeLibrary.load();
        String name = owner.replaceAll("[^A-Za-z0-9-]+", "_");
        name = PREFIX + name.substring(0, Math.min(name.length(), MAX_OWNER_CHARS)) + "-";
        List<Path> shuffled = new ArrayList<>(roots);
        Collections.shuffle(shuffled);
        List<String> failures = new ArrayList<>();
        for (Path root : shuffled) {
            try {
                return claim(root, name);
            } catch (IOException | EngineException e) {
                LOG.warn("Thalweg cannot use the local folder {}: {}", root, e.toString());
                failures.add(root + ": " + e);
            }
        }
        throw new IOException(
                "Thalweg can write to none of its local folders. " + String.join("; ", failures));
    }

    private static LocalFolder claim(Path root, String name) throws IOException {
        // A neighbour may take a new folder for an abandoned one in the moment before it is locked.
        for (int attempt = 0; attempt < CLAIM_ATTEMPTS; attempt++) {
            Path path = Files.createDirectories(root.resolve(name + UUID.randomUUID()));
            FolderLock lock = FolderLock.tryAcquire(path);
            if (lock != null) {
                if (Files.exists(path.resolve(FolderLock.FILE_NAME))) {
                    return new LocalFolder(path, lock);
                }
                lock.close();
            }
        }
        throw new IOException("Another process keeps removing new folders.");
    }

    /** Removes the folders under {@code root} that no live store owns. */
    public static void removeAbandoned(Path root) {
        NativeLibrary.load();
        for (Path path : folders(root, PREFIX + "*")) {
            try (FolderLock lock = FolderLock.tryAcquire(path)) {
                if (lock != null) {
                    FileUtils.deleteDirectory(path.toFile());
                    LOG.info("Removed {}, which an earlier attempt left behind.", path);
                }
            } catch (IOException | EngineException e) {
                LOG.debug("Leaving {} alone.", path, e);
            }
        }
    }

    /**
     * Does so in the temporary folders of all TaskManagers that work beside this one. Flink names
     * them {@code tm_<id>/tmp}, and by default gives a restarted TaskManager a new id.
     */
    public static void removeAbandonedBeside(Path taskManagerTemporaryFolder) {
        removeAbandoned(taskManagerTemporaryFolder);
        Path working = taskManagerTemporaryFolder.getParent();
        Path parent = working == null ? null : working.getParent();
        if (working != null
                && parent != null
                && working.getFileName().toString().startsWith("tm_")) {
            for (Path neighbour : folders(parent, "tm_*")) {
                removeAbandoned(neighbour.resolve(taskManagerTemporaryFolder.getFileName()));
            }
        }
    }

    private static List<Path> folders(Path parent, String glob) {
        List<Path> folders = new ArrayList<>();
        try (DirectoryStream<Path> children = Files.newDirectoryStream(parent, glob)) {
            for (Path child : children) {
                if (Files.isDirectory(child, LinkOption.NOFOLLOW_LINKS)) {
                    folders.add(child);
                }
            }
        } catch (IOException | DirectoryIteratorException e) {
            LOG.debug("Cannot list {}.", parent, e);
        }
        return folders;
    }

    /** Where the engine keeps its files. */
    public Path files() {
        return path.resolve("files");
    }

    /** For whatever else the store's owner needs on disk for a while. */
    public Path scratch() {
        return path;
    }

    @Override
    public void close() {
        try {
            FileUtils.deleteDirectory(path.toFile());
        } catch (IOException e) {
            LOG.warn("Could not remove {}; the next store to start will.", path, e);
        } finally {
            lock.close();
        }
    }
}
