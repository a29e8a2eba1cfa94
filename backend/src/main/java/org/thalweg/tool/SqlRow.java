package org.thalweg.tool;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Optional;
import java.util.StringJoiner;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.util.StringUtils;

/**
 * Spells out the key of a SQL operator. It is a binary row that does not know its fields' types;
 * only its serialiser does, in a private field of a library that need not be on the class path.
 */
final class SqlRow {
    private static final String SERIALIZER =
            "org.apache.flink.table.runtime.typeutils.RowDataSerializer";

    private SqlRow() {}

    static Optional<String> describe(TypeSerializer<?> serializer, Object row) {
        if (!serializer.getClass().getName().equals(SERIALIZER)) {
            return Optional.empty();
        }
        try {
            Field typesField = serializer.getClass().getDeclaredField("types");
            typesField.setAccessible(true);
            Object[] types = (Object[]) typesField.get(serializer);
            Class<?> rowData = Class.forName("org.apache.flink.table.data.RowData");
            Method getter =
                    rowData.getMethod(
                            "createFieldGetter", types.getClass().getComponentType(), int.class);
            Method get = getter.getReturnType().getMethod("getFieldOrNull", rowData);

            StringJoiner fields = new StringJoiner(", ", "(", ")");
            for (int i = 0; i < types.length; i++) {
                fields.add(
                        StringUtils.arrayAwareToString(
                                get.invoke(getter.invoke(null, types[i], i), row)));
            }
            return Optional.of(fields.toString());
        } catch (ReflectiveOperationException otherFlink) {
            return Optional.empty();
        }
    }
}
