package org.thalweg.settings;

import org.apache.flink.configuration.IllegalConfigurationException;

/** A key and its value as the user typed them, which is how every message names them. */
final class TypedValue {
    private final String key;
    private final String text;

    TypedValue(String key, String text) {
        this.key = key;
        this.text = text;
    }

    /** A legacy flink-conf.yaml hands over a value with its quotes. */
    static String unquote(String text) {
        return trim(trim(text).replaceFirst("^\"([^\"]*)\"$|^'([^']*)'$", "$1$2"));
    }

    private static String trim(String text) {
        return text.replaceAll("^[\\h\\v]+|[\\h\\v]+$", "");
    }

    String key() {
        return key;
    }

    boolean isBlank() {
        return unquote(text).isEmpty();
    }

    <T> T parse(Syntax<T> syntax) {
        try {
            return syntax.parse(unquote(text));
        } catch (RuntimeException refused) {
            throw new IllegalConfigurationException(
                    this + " is not valid. Allowed: " + syntax.allowed() + ".");
        }
    }

    IllegalConfigurationException contradicts(TypedValue other, String remedy) {
        return new IllegalConfigurationException(this + " contradicts " + other + ". " + remedy);
    }

    @Override
    public String toString() {
        return "'" + key + ": " + text + "'";
    }
}
