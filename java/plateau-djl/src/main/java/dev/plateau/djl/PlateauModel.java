package dev.plateau.djl;

import static dev.plateau.djl.Failures.unsupported;

import ai.djl.BaseModel;
import ai.djl.Device;
import ai.djl.MalformedModelException;
import ai.djl.inference.Predictor;
import ai.djl.ndarray.types.DataType;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.training.Trainer;
import ai.djl.training.TrainingConfig;
import ai.djl.training.initializer.Initializer;
import ai.djl.translate.Translator;
import ai.djl.util.Pair;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A block with its {@code .params} file if one has been set, and otherwise a SavedModel. */
final class PlateauModel extends BaseModel {
    private final PlateauEngine engine;

    PlateauModel(String name, PlateauEngine engine, Device device) {
        super(name);
        this.engine = engine;
        manager = engine.newBaseManager(device);
        manager.setName("model " + name);
        dataType = DataType.FLOAT32;
    }

    @Override
    public void load(Path path, String prefix, Map<String, ?> options) throws IOException, MalformedModelException {
        setModelDir(path);
        String name = prefix == null ? modelName : prefix;
        if (block == null || block instanceof SavedModelBlock) {
            Map<String, ?> given = options == null ? Collections.emptyMap() : options;
            setBlock(SavedModelBlock.load(findSavedModel(name), given, engine.conventions));
        } else {
            loadBlock(name, options);
        }
        wasLoaded = true;
    }

    @Override
    public void load(InputStream in, Map<String, ?> options) throws IOException, MalformedModelException {
        if (block == null || block instanceof SavedModelBlock) {
            throw unsupported("loading a SavedModel from a stream");
        }
        readParameters(in, options);
        wasLoaded = true;
    }

    /** The base class passes over a file of another kind, and would leave the model without its weights. */
    @Override
    protected boolean readParameters(InputStream in, Map<String, ?> options)
            throws IOException, MalformedModelException {
        if (!super.readParameters(in, options)) {
            throw new MalformedModelException(
                    "the parameters are not in DJL's format; MXNet's own files have the same suffix");
        }
        return true;
    }

    @Override
    public void save(Path path, String name) throws IOException {
        if (block instanceof SavedModelBlock) {
            throw unsupported("saving a SavedModel");
        }
        super.save(path, name);
    }

    @Override
    public void setBlock(Block next) {
        if (next != block) {
            closeSavedModel();
        }
        super.setBlock(next);
        PlateauNDManager.own(manager).moveTo(next instanceof SavedModelBlock ? PlateauEngine.TENSORFLOW : engine);
    }

    @Override
    public <I, O> Predictor<I, O> newPredictor(Translator<I, O> translator, Device device) {
        return new PlateauPredictor<>(this, translator, device);
    }

    @Override
    public Trainer newTrainer(TrainingConfig config) {
        if (block == null) {
            throw new IllegalStateException("the model needs a block before it can be trained");
        }
        if (block instanceof SavedModelBlock) {
            throw unsupported("training a SavedModel");
        }
        if (wasLoaded) { // A trainer need not be initialised then.
            block.getParameters().values().stream()
                    .filter(parameter -> parameter.isInitialized() && parameter.requiresGradient())
                    .forEach(parameter -> parameter.getArray().setRequiresGradient(true));
        }
        for (Pair<Initializer, Predicate<Parameter>> choice : config.getInitializers()) {
            if (choice.getKey() != null && choice.getValue() != null) {
                block.setInitializer(choice.getKey(), choice.getValue());
            }
        }
        return new Trainer(this, config);
    }

    @Override
    public String[] getArtifactNames() {
        if (modelDir == null) {
            return new String[0];
        }
        try (Stream<Path> files = Files.walk(modelDir)) {
            return files.filter(Files::isRegularFile)
                    .map(file -> modelDir.relativize(file).toString())
                    .filter(name -> !name.endsWith(".pb") && !name.endsWith(".params"))
                    .sorted()
                    .toArray(String[]::new);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        closeSavedModel();
        super.close();
    }

    private void closeSavedModel() {
        if (block instanceof SavedModelBlock) {
            ((SavedModelBlock) block).close();
        }
    }

    private Path findSavedModel(String name) throws FileNotFoundException {
        for (Path folder : Arrays.asList(modelDir.resolve(name), modelDir)) {
            if (Files.isRegularFile(folder.resolve("saved_model.pb"))
                    || Files.isRegularFile(folder.resolve("saved_model.pbtxt"))) {
                return folder;
            }
        }
        throw new FileNotFoundException(
                "there is no saved_model.pb in " + modelDir + "; to load a .params file, set the model's block first");
    }
}
