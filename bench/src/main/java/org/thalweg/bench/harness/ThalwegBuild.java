package org.thalweg.bench.harness;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import java.util.zip.CRC32;

/** Tells builds of Thalweg apart, so that a resumed run never mixes their figures. */
final class ThalwegBuild {
    private ThalwegBuild() {}

    /** A checksum of the jar or folder that holds the backend and its native library. */
    static String checksum() throws IOException, ClassNotFoundException, URISyntaxException {
        Class<?> factory = Class.forName("thalweg");
        CRC32 checksum = new CRC32();
        try (Stream<Path> files =
                Files.walk(
                        Path.of(
                                factory.getProtectionDomain()
                                        .getCodeSource()
                                        .getLocation()
                                        .toURI()))) {
            for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                checksum.update(Files.readAllBytes(file));
            }
        }
        return Long.toHexString(checksum.getValue());
    }
}
