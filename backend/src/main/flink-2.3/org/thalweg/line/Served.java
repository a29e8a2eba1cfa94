package org.thalweg.line;

/** The versions of Flink that this jar serves. */
final class Served {
    static final String[] VERSIONS = {"2.1", "2.2", "2.3"};

    private Served() {}
}
