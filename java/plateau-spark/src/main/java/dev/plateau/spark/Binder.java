package dev.plateau.spark;

import dev.plateau.Model;
import dev.plateau.PlateauException;
import dev.plateau.Signature;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** Matches a schema with a signature, on the driver. What does not fit is an {@link IllegalArgumentException}. */
final class Binder {
    private final Signature signature;
    private final StructType given;
    private final List<InputColumn> inputs = new ArrayList<>();
    private final List<OutputColumn> outputs = new ArrayList<>();

    Binder(Model model, String signatureKey, StructType given) {
        this.signature = findSignature(model, signatureKey);
        this.given = given;
    }

    /** An input that is not in {@code columns} reads the column of its own name, or else keeps its default. */
    Binder inputs(Map<String, String> columns) {
        checkKeys("input", columns.keySet(), signature.inputs().keySet());
        signature.inputs().forEach((key, info) -> {
            String column = columns.getOrDefault(key, key);
            int[] matches = columnsNamed(column);
            if (matches.length == 1) {
                inputs.add(new InputColumn(key, info, matches[0], given.fields()[matches[0]]));
            } else if (matches.length > 1 || columns.containsKey(key) || !info.hasDefault()) {
                throw new IllegalArgumentException("the input '" + key + "' needs one column named '" + column
                        + "', but the columns are " + Arrays.toString(given.fieldNames()));
            }
        });
        return this;
    }

    /** Without {@code columns}, each output is appended under its key. Call it after {@link #inputs}. */
    Binder outputs(Map<String, String> columns) {
        checkKeys("output", columns.keySet(), signature.outputs().keySet());
        Map<String, String> wanted = new LinkedHashMap<>(columns);
        if (wanted.isEmpty()) {
            signature.outputs().keySet().forEach(key -> wanted.put(key, key));
        }
        boolean fedInRows = inputs.stream().anyMatch(input -> input.shape.hasBatchAxis);
        wanted.forEach((key, column) ->
                outputs.add(new OutputColumn(key, signature.outputs().get(key), column, fedInRows)));
        return this;
    }

    Binding finish(String errorColumn) {
        boolean keepsBadRows = !errorColumn.isEmpty();
        StructType schema = given;
        for (OutputColumn output : outputs) {
            schema = append(schema, output.column, output.type(), keepsBadRows);
        }
        if (keepsBadRows) {
            schema = append(schema, errorColumn, DataTypes.StringType, true);
        }
        return new Binding(signature.key(), inputs, outputs, keepsBadRows, schema);
    }

    private static Signature findSignature(Model model, String key) {
        Signature signature;
        try {
            signature = model.signature(key);
        } catch (PlateauException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
        signature.problem().ifPresent(problem -> {
            throw new IllegalArgumentException("the signature '" + signature.key() + "' cannot run: " + problem);
        });
        return signature;
    }

    private void checkKeys(String kind, Set<String> keys, Set<String> known) {
        for (String key : keys) {
            if (!known.contains(key)) {
                throw new IllegalArgumentException(
                        "the signature '" + signature.key() + "' has no " + kind + " '" + key + "'; it has " + known);
            }
        }
    }

    /** Letter case counts only among columns that differ in nothing else. */
    private int[] columnsNamed(String name) {
        String[] names = given.fieldNames();
        boolean exact = Arrays.asList(names).contains(name);
        return IntStream.range(0, names.length)
                .filter(i -> exact ? names[i].equals(name) : names[i].equalsIgnoreCase(name))
                .toArray();
    }

    private static StructType append(StructType schema, String name, DataType type, boolean nullable) {
        if (Arrays.stream(schema.fieldNames()).anyMatch(name::equalsIgnoreCase)) {
            throw new IllegalArgumentException("cannot append the column '" + name + "': there is one of that name");
        }
        return schema.add(name, type, nullable);
    }
}
