package org.thalweg.e2e;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.stream.Stream;

/** The jobs with Thalweg packed in, as the shade plugin would build them. */
final class FatJar {
    private FatJar() {}

    static Path writeTo(Path folder) throws IOException {
        Path jar = Files.copy(Build.THALWEG_JAR, folder.resolve("jobs-with-thalweg.jar"));
        try (FileSystem fat = FileSystems.newFileSystem(jar);
                FileSystem jobs = FileSystems.newFileSystem(Build.JOBS_JAR);
                Stream<Path> entries = Files.walk(jobs.getPath("/"))) {
            for (Path entry : entries.filter(Files::isRegularFile).toList()) {
                Path copy = fat.getPath(entry.toString());
                Files.createDirectories(copy.getParent());
                Files.copy(entry, copy, StandardCopyOption.REPLACE_EXISTING);
            }
        }
        return jar;
    }
}
