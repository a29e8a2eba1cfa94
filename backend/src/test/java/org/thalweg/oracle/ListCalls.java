package org.thalweg.oracle;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.state.internal.InternalListState;

/** Calls on a ListState. */
final class ListCalls extends StateCalls<InternalListState<Object, Object, byte[]>> {
    ListCalls(String name, Layout layout, StateTtlConfig ttl) {
        super(new ListStateDescriptor<>(name, BytePrimitiveArraySerializer.INSTANCE), layout, ttl);
    }

    @Override
    void callRow(Step step, InternalListState<Object, Object, byte[]> list) throws Exception {
        if (layout() == Layout.HUGE && !step.oneIn(12)) {
            list.addAll(elements(step, step.oneIn(2) ? 1500 : 2));
            return;
        }
        do {
            int draw = step.random.nextInt(40);
            if (draw < 14) {
                list.add(step.value());
            } else if (draw < 20) {
                list.addAll(elements(step, step.oneIn(100) ? 300 : 5));
            } else if (draw < 28) {
                Iterable<byte[]> elements = list.get();
                step.see(elements == null);
                seeAll(step, elements);
            } else if (draw < 32) {
                readAcrossWrite(step, list);
            } else if (draw < 33) {
                refuseNulls(step, list);
            } else if (layout() == Layout.HUGE && !step.oneIn(20)) {
                readRow(step, list);
            } else if (draw < 35) {
                list.update(elements(step, 5));
            } else if (draw < 37 || layout() != Layout.WINDOWED) {
                list.clear();
            } else {
                Object target = namespace(step);
                list.mergeNamespaces(target, Arrays.asList(namespace(step), null, namespace(step)));
                list.setCurrentNamespace(target);
            }
            step.overwriteWritten();
        } while (step.oneIn(3));
    }

    @Override
    void readRow(Step step, InternalListState<Object, Object, byte[]> list) throws Exception {
        seeAll(step, list.get());
    }

    /** What get returned stays as it was, whether or not it is read to its end. */
    private void readAcrossWrite(Step step, InternalListState<Object, Object, byte[]> list)
            throws Exception {
        Iterable<byte[]> before = list.get();
        if (before == null) {
            return;
        }
        Iterator<byte[]> rest = before.iterator();
        // Under TTL, reaching the end of a wholly expired list clears what was written since.
        if (!rest.hasNext()) {
            return;
        }
        if (layout() == Layout.HUGE || step.oneIn(2)) {
            list.add(step.value());
        } else {
            list.update(elements(step, 3));
        }
        for (int left = step.oneIn(2) ? 2 : Integer.MAX_VALUE; left > 0 && rest.hasNext(); left--) {
            step.see(rest.next());
        }
    }

    private static void refuseNulls(Step step, InternalListState<Object, Object, byte[]> list) {
        step.seeRefusal(() -> list.add(null));
        step.seeRefusal(() -> list.addAll(null));
        step.seeRefusal(() -> list.update(null));
        step.seeRefusal(() -> list.addAll(Arrays.asList(step.value(), null)));
        step.seeRefusal(() -> list.update(Arrays.asList(step.value(), null)));
    }

    private static void seeAll(Step step, Iterable<byte[]> elements) {
        if (elements != null) {
            elements.forEach(step::see);
        }
    }

    private static List<byte[]> elements(Step step, int countBound) {
        List<byte[]> elements = new ArrayList<>();
        for (int left = step.random.nextInt(countBound); left > 0; left--) {
            elements.add(countBound > 5 ? step.value(step.random.nextInt(300)) : step.value());
        }
        return elements;
    }
}
