package dev.plateau.spark;

import static org.apache.spark.sql.functions.col;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Maps a function over rows without changing the columns that pass through it. Spark's own conversion to rows and back
 * widens some types, and replaces the bytes of a string that are not UTF-8.
 */
final class Columns {
    private Columns() {}

    /** The function gets and gives every string as a byte array. */
    static Dataset<Row> mapPartitions(Dataset<?> rows, MapPartitionsFunction<Row, Row> function, StructType result) {
        return cast(
                cast(rows, carrierOf(rows.schema())).mapPartitions(function, Encoders.row(carrierOf(result))), result);
    }

    private static StructType carrierOf(StructType schema) {
        StructType carrier = new StructType();
        for (StructField field : withBytes(schema).fields()) {
            carrier = carrier.add(nameAt(carrier.length()), field.dataType(), field.nullable());
        }
        return carrier;
    }

    private static Dataset<Row> cast(Dataset<?> rows, StructType schema) {
        StructField[] from = rows.schema().fields();
        StructField[] to = schema.fields();
        Column[] columns = new Column[from.length];
        for (int i = 0; i < columns.length; i++) {
            DataType type = to[i].dataType();
            Column column = type.equals(from[i].dataType())
                    ? col(nameAt(i))
                    : col(nameAt(i)).cast(type);
            columns[i] = column.as(to[i].name(), to[i].metadata());
        }
        return rows.toDF(IntStream.range(0, from.length)
                        .mapToObj(Columns::nameAt)
                        .toArray(String[]::new))
                .select(columns);
    }

    /** Columns go by position, since their own names may repeat or have dots. */
    private static String nameAt(int position) {
        return "_" + position;
    }

    private static StructType withBytes(StructType struct) {
        return new StructType(Arrays.stream(struct.fields())
                .map(field ->
                        new StructField(field.name(), withBytes(field.dataType()), field.nullable(), field.metadata()))
                .toArray(StructField[]::new));
    }

    private static DataType withBytes(DataType type) {
        if (type instanceof StructType) {
            return withBytes((StructType) type);
        }
        if (type instanceof ArrayType) {
            ArrayType array = (ArrayType) type;
            return new ArrayType(withBytes(array.elementType()), array.containsNull());
        }
        if (type instanceof MapType) {
            MapType map = (MapType) type;
            return new MapType(withBytes(map.keyType()), withBytes(map.valueType()), map.valueContainsNull());
        }
        return type.equals(DataTypes.StringType) ? DataTypes.BinaryType : type;
    }
}
