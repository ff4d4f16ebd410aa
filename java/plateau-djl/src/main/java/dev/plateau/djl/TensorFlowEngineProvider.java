package dev.plateau.djl;

import ai.djl.engine.Engine;
import ai.djl.engine.EngineProvider;

/**
 * Registers the engine with DJL under the name "TensorFlow". DJL gives a name to the first provider on the class path
 * that asks for it. So if DJL's own TensorFlow engine is present, this provider uses the name "Plateau" instead.
 */
public final class TensorFlowEngineProvider implements EngineProvider {
    private static final String DJLS_PROVIDER = "ai/djl/tensorflow/engine/TfEngineProvider.class";

    private final boolean standsBack;

    /** For the service loader. */
    public TensorFlowEngineProvider() {
        // The same class loader as DJL searches for providers.
        ClassLoader loader = Thread.currentThread().getContextClassLoader();
        standsBack = (loader == null ? ClassLoader.getSystemClassLoader() : loader).getResource(DJLS_PROVIDER) != null;
    }

    @Override
    public String getEngineName() {
        return standsBack ? PlateauEngine.NAME : PlateauEngine.TENSORFLOW_NAME;
    }

    @Override
    public int getEngineRank() {
        return standsBack ? PlateauEngine.RANK : PlateauEngine.TENSORFLOW_RANK;
    }

    @Override
    public Engine getEngine() {
        return standsBack ? PlateauEngine.INSTANCE : PlateauEngine.TENSORFLOW;
    }
}
