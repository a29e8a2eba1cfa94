package org.thalweg.tool;

/** An exception and its causes as one line for a user. */
final class Reason {
    private Reason() {}

    static String of(Throwable failure) {
        String reason = message(failure);
        for (Throwable cause = failure.getCause(); cause != null; cause = cause.getCause()) {
            if (!reason.contains(message(cause))) {
                reason += " (" + message(cause) + ")";
            }
        }
        return reason;
    }

    private static String message(Throwable failure) {
        return failure.getMessage() == null
                ? failure.getClass().getSimpleName()
                : failure.getMessage();
    }
}
