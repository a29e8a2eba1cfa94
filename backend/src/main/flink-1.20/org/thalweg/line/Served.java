package org.thalweg.line;

/** The versions of Flink that this jar serves. */
final class Served {
    static final String[] VERSIONS = {"1.20"};

    private Served() {}
}
