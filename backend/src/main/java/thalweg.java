import org.thalweg.ThalwegStateBackendFactory;

/** Makes {@code state.backend.type: thalweg} work: Flink takes an unknown name for a class name. */
@SuppressWarnings({"DefaultPackage", "IdentifierName"})
public final class thalweg extends ThalwegStateBackendFactory {}
