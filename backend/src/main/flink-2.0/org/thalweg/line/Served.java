package org.thalweg.line;

/** The versions of Flink that this jar serves. */
final class Served {
    static final String[] VERSIONS = {"2.0"};

    private Served() {}
}
