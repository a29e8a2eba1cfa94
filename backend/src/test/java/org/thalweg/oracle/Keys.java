package org.thalweg.oracle;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.LongValueSerializer;
import org.apache.flink.api.common.typeutils.base.StringValueSerializer;
import org.apache.flink.types.LongValue;
import org.apache.flink.types.StringValue;

/** Numbered keys, as mutable objects so that a backend which keeps one is found out. */
enum Keys {
    /** Of variable length, which with a text namespace makes the composite key ambiguous. */
    TEXT(StringValueSerializer.INSTANCE) {
        @Override
        void assign(Object key, int index) {
            String padding = index % 997 == 5 ? " " + "\u00e9".repeat(3000) : "";
            ((StringValue) key).setValue(index + padding);
        }

        @Override
        int indexOf(Object key) {
            return Integer.parseInt(key.toString().split(" ", 2)[0]);
        }
    },
    NUMBER(LongValueSerializer.INSTANCE) {
        @Override
        void assign(Object key, int index) {
            ((LongValue) key).setValue(index - 100L);
        }

        @Override
        int indexOf(Object key) {
            return (int) (((LongValue) key).getValue() + 100);
        }
    };

    @SuppressWarnings("ImmutableEnumChecker") // Both serializers are stateless.
    private final TypeSerializer<?> serializer;

    Keys(TypeSerializer<?> serializer) {
        this.serializer = serializer;
    }

    @SuppressWarnings("unchecked")
    TypeSerializer<Object> serializer() {
        return (TypeSerializer<Object>) serializer;
    }

    abstract void assign(Object key, int index);

    abstract int indexOf(Object key);
}
