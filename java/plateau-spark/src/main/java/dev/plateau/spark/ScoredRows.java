package dev.plateau.spark;

import dev.plateau.Model;
import dev.plateau.PlateauException;
import dev.plateau.Tensor;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.stream.Collectors;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;

/** The rows of a partition with their outputs, in their order. It holds one batch, and strings are bytes. */
final class ScoredRows implements Iterator<Row> {
    /** A batch ends early once its inputs are this large, so that the usual batch size also suits images. */
    private static final long BATCH_BYTES = 16 << 20;

    private final Iterator<Row> source;
    private final Model model;
    private final Binding binding;
    private final int batchSize;
    private final int firstOutput;
    private final Queue<Pending> batch = new ArrayDeque<>();
    private long rowsRead;

    ScoredRows(Iterator<Row> source, Model model, Binding binding, int batchSize) {
        this.source = source;
        this.model = model;
        this.binding = binding;
        this.batchSize = batchSize;
        this.firstOutput = binding.schema.length() - binding.outputs.length - (binding.keepsBadRows ? 1 : 0);
    }

    @Override
    public boolean hasNext() {
        return !batch.isEmpty() || source.hasNext();
    }

    @Override
    public Row next() {
        if (batch.isEmpty()) {
            readBatch().forEach(this::score);
        }
        return RowFactory.create(batch.remove().values);
    }

    /** Returns the good rows in groups of one shape. Padding would change the answers of most models. */
    private Iterable<List<Pending>> readBatch() {
        Map<Shapes, List<Pending>> groups = new LinkedHashMap<>();
        long bytes = 0;
        while (batch.size() < batchSize && bytes < BATCH_BYTES && source.hasNext()) {
            Row row = source.next();
            Pending pending = new Pending(row);
            batch.add(pending);
            try {
                for (int i = 0; i < pending.cells.length; i++) {
                    pending.cells[i] = binding.inputs[i].read(row);
                    bytes += pending.cells[i].bytes;
                }
                groups.computeIfAbsent(new Shapes(pending.cells), shapes -> new ArrayList<>())
                        .add(pending);
            } catch (BadRowException e) {
                reject(pending, e);
            }
        }
        return groups.values();
    }

    /** A model does not say which row it refuses, so a run that fails is halved until that row is alone. */
    private void score(List<Pending> rows) {
        try {
            run(rows);
        } catch (BadRowException | PlateauException e) {
            if (rows.size() > 1 && (blamesRow(e) || has(e, PlateauException.Code.RESOURCE_EXHAUSTED))) {
                score(rows.subList(0, rows.size() / 2));
                score(rows.subList(rows.size() / 2, rows.size()));
            } else if (blamesRow(e)) {
                reject(rows.get(0), e);
            } else {
                throw e;
            }
        }
    }

    /** Any other failure comes from the model or the executor, and must fail the job instead of marking rows bad. */
    private static boolean blamesRow(RuntimeException e) {
        return e instanceof BadRowException
                || has(e, PlateauException.Code.INVALID_ARGUMENT)
                || has(e, PlateauException.Code.OUT_OF_RANGE);
    }

    private static boolean has(RuntimeException e, PlateauException.Code code) {
        return e instanceof PlateauException && ((PlateauException) e).code() == code;
    }

    private void run(List<Pending> rows) {
        Map<String, Tensor> inputs = new HashMap<>();
        Map<String, Tensor> outputs = Collections.emptyMap();
        try {
            for (int i = 0; i < binding.inputs.length; i++) {
                inputs.put(binding.inputs[i].key, binding.inputs[i].stack(cellsOf(rows, i)));
            }
            outputs = model.call(binding.signature, inputs);
            for (int i = 0; i < binding.outputs.length; i++) {
                Object[] values = binding.outputs[i].split(outputs.get(binding.outputs[i].key), rows.size());
                for (int row = 0; row < values.length; row++) {
                    rows.get(row).values[firstOutput + i] = values[row];
                }
            }
        } finally {
            inputs.values().forEach(Tensor::close);
            outputs.values().forEach(Tensor::close);
        }
    }

    private static List<InputColumn.Cell> cellsOf(List<Pending> rows, int input) {
        return rows.stream().map(row -> row.cells[input]).collect(Collectors.toList());
    }

    private void reject(Pending row, RuntimeException cause) {
        if (!binding.keepsBadRows) {
            throw new IllegalArgumentException(
                    "row " + row.number + " of this partition: " + cause.getMessage()
                            + ". Set errorCol to go on past bad rows",
                    cause);
        }
        Arrays.fill(row.values, firstOutput, row.values.length, null);
        row.values[row.values.length - 1] = cause.getMessage().getBytes(StandardCharsets.UTF_8);
    }

    /** One row that is waiting to be scored: its inputs, and the values of its result row. */
    private final class Pending {
        final long number = ++rowsRead;
        final InputColumn.Cell[] cells = new InputColumn.Cell[binding.inputs.length];
        final Object[] values = new Object[binding.schema.length()];

        Pending(Row row) {
            for (int i = 0; i < firstOutput; i++) {
                values[i] = row.get(i);
            }
        }
    }

    /** Equal for rows that can be stacked. */
    private static final class Shapes {
        private final long[][] dims;

        Shapes(InputColumn.Cell[] cells) {
            dims = new long[cells.length][];
            Arrays.setAll(dims, i -> cells[i].dims);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Shapes && Arrays.deepEquals(dims, ((Shapes) other).dims);
        }

        @Override
        public int hashCode() {
            return Arrays.deepHashCode(dims);
        }
    }
}
