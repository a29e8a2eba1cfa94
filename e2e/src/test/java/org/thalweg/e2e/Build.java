package org.thalweg.e2e;

import java.nio.file.Path;

/** What Maven and the Makefile have prepared for these tests. */
final class Build {
    static final String FLINK_LINE = System.getProperty("flink.line");
    static final String FLINK_VERSION = System.getProperty("distribution.version");
    static final Path THALWEG_JAR = pathIn("thalweg.jar");
    static final Path FOLDER = pathIn("build.dir");
    static final Path JOBS_JAR = FOLDER.resolve("jobs.jar");

    private static final Path CACHE = pathIn("cache.dir");

    static final Path DISTRIBUTION = CACHE.resolve("flink-" + FLINK_VERSION);
    static final Path PYTHON = CACHE.resolve("pyflink-" + FLINK_VERSION + "/bin/python");
    static final Path WEED = CACHE.resolve("seaweedfs/bin/weed");

    private Build() {}

    static Path resource(String name) {
        return FOLDER.resolve("test-classes").resolve(name);
    }

    private static Path pathIn(String property) {
        return Path.of(System.getProperty(property)).normalize();
    }
}
