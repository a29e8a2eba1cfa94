package org.thalweg.engine;

import java.nio.file.Path;
import javax.annotation.Nullable;

/**
 * An exclusive lock on a file, which ends with the process. Java's own file locks would not do:
 * they belong to the whole process, and merely testing one from another class loader releases it.
 */
final class FolderLock extends NativeObject {
    static final String FILE_NAME = "lock";

    private FolderLock(long handle) {
        super(handle);
    }

    /**
     * Returns null if someone holds the lock or the folder is gone.
     *
     * @throws EngineException if the file system refuses
     */
    @Nullable
    static FolderLock tryAcquire(Path folder) {
        long handle = tryLock(folder.resolve(FILE_NAME).toString());
        return handle == 0 ? null : new FolderLock(handle);
    }

    private static native long tryLock(String file);
}
