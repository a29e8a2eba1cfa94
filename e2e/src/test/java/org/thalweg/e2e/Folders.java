package org.thalweg.e2e;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Reads folders that a running job may be changing. */
final class Folders {
    private Folders() {}

    /** Unlike {@link Files#walk}, this passes over what vanishes meanwhile. */
    static List<Path> filesUnder(Path folder) {
        List<Path> files = new ArrayList<>();
        File[] entries = folder.toFile().listFiles();
        for (File entry : entries == null ? new File[0] : entries) {
            files.addAll(entry.isFile() ? List.of(entry.toPath()) : filesUnder(entry.toPath()));
        }
        return files;
    }

    static long bytesUnder(Path folder) {
        return filesUnder(folder).stream().mapToLong(file -> file.toFile().length()).sum();
    }

    /** A file sink hides what it has not committed in dot files. */
    static List<Path> committedFiles(Path output) {
        return filesUnder(output).stream()
                .filter(file -> !file.getFileName().toString().startsWith("."))
                .toList();
    }

    static List<String> committedLines(Path output) throws IOException {
        List<String> lines = new ArrayList<>();
        for (Path file : committedFiles(output)) {
            lines.addAll(Files.readAllLines(file));
        }
        return lines;
    }
}
