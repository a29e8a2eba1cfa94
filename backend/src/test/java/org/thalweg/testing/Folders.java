package org.thalweg.testing;

import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Looks into folders in which background threads may be creating and deleting files. */
public final class Folders {
    private Folders() {}

    /** Every file at any depth; none if the folder does not exist. */
    public static List<Path> files(Path folder) {
        List<Path> files = new ArrayList<>();
        File[] children = folder.toFile().listFiles();
        for (File child : children == null ? new File[0] : children) {
            if (child.isFile()) {
                files.add(child.toPath());
            } else {
                files.addAll(files(child.toPath()));
            }
        }
        return files;
    }

    public static long bytes(Path folder) {
        return files(folder).stream().mapToLong(file -> file.toFile().length()).sum();
    }
}
