package org.thalweg.tool;

/** The tool cannot start on what it was given. This says nothing about the checkpoint's health. */
final class WrongCall extends Exception {
    private static final long serialVersionUID = 1L;

    WrongCall(String message) {
        super(message);
    }
}
