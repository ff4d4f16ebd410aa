package dev.plateau.djl;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.engine.Engine;
import ai.djl.ndarray.NDManager;
import ai.djl.training.GradientCollector;
import dev.plateau.Plateau;

/** One for each name that Plateau answers to. They differ only in the conventions of their arrays. */
final class PlateauEngine extends Engine {
    static final String NAME = "Plateau";
    /** The lowest rank is the default. MXNet has 0, and arrives unasked with djl-zero. */
    static final int RANK = -1;

    /** DJL's {@code NDImageUtils} expects the channels last only from an engine of this name. */
    static final String TENSORFLOW_NAME = "TensorFlow";
    /** That of DJL's own engine. */
    static final int TENSORFLOW_RANK = 3;

    static final PlateauEngine INSTANCE = new PlateauEngine(NAME, RANK, Conventions.PYTORCH);
    static final PlateauEngine TENSORFLOW =
            new PlateauEngine(TENSORFLOW_NAME, TENSORFLOW_RANK, TensorFlowConventions.INSTANCE);

    final Conventions conventions;
    /** The parent of the base managers, and the manager of detached arrays. */
    final PlateauNDManager root;

    private final String engineName;
    private final int rank;

    private PlateauEngine(String engineName, int rank, Conventions conventions) {
        this.engineName = engineName;
        this.rank = rank;
        this.conventions = conventions;
        root = PlateauNDManager.newRoot(this);
    }

    @Override
    public Engine getAlternativeEngine() {
        return null;
    }

    @Override
    public String getEngineName() {
        return engineName;
    }

    @Override
    public int getRank() {
        return rank;
    }

    @Override
    public String getVersion() {
        return Plateau.version();
    }

    @Override
    public boolean hasCapability(String capability) {
        return false;
    }

    @Override
    public Model newModel(String name, Device device) {
        return new PlateauModel(name, this, device);
    }

    @Override
    public NDManager newBaseManager() {
        return newBaseManager(null);
    }

    @Override
    public NDManager newBaseManager(Device device) {
        return root.newSubManager(device);
    }

    @Override
    public GradientCollector newGradientCollector() {
        return Collector.open();
    }

    @Override
    public void setRandomSeed(int seed) {
        super.setRandomSeed(seed);
        Draws.seed(seed);
    }
}
