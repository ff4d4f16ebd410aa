package dev.plateau.spark;

import static org.apache.spark.sql.functions.col;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plateau.Plateau;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.SparkException;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.feature.VectorAssembler;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SavedModelTransformerTest {
    private static final Path RANKER = Paths.get(System.getProperty("plateau.root"), "examples/ranker");

    private static final SparkSession SPARK = SparkSession.builder()
            .master("local[2]")
            .config("spark.ui.enabled", "false")
            .config("spark.sql.leafNodeDefaultParallelism", "1")
            .getOrCreate();

    @TempDir
    Path folder;

    @AfterAll
    static void stop() {
        SPARK.stop();
    }

    @Test
    void givesTensorFlowsAnswers() {
        Dataset<Row> candidates = readCsv("candidates.csv").withColumnRenamed("price", "price.usd");
        Dataset<Row> scored =
                ranker().mapInput("price", "price.usd").setBatchSize(3).transform(candidates);
        assertEquals(
                "[item_id, category, price.usd, rating, query_match, click, purchase]",
                Arrays.toString(scored.columns()));
        List<Row> expected = readCsv("tensorflow_answers.csv").collectAsList();
        List<Row> rows = scored.collectAsList();
        assertEquals(expected.size(), rows.size());
        for (int i = 0; i < rows.size(); i++) {
            assertEquals(expected.get(i).getDouble(0), rows.get(i).getFloat(5), 1e-5);
            assertEquals(expected.get(i).getDouble(1), rows.get(i).getFloat(6), 1e-5);
        }
        assertEquals(0, ranker().transform(readCsv("candidates.csv").limit(0)).count());
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "FLOAT  | -1      | 1.5, 2                       | float                  | 1.5; 2.0",
                "DOUBLE | -1 1    | 1, 2                         | array<double>          | [1.0]; [2.0]",
                "INT8   | -1      | -128, 127                    | tinyint                | -128; 127",
                "INT16  | -1      | -32768, 1                    | smallint               | -32768; 1",
                "INT64  | -1      | 9007199254740993             | bigint                 | 9007199254740993",
                "UINT8  | -1      | 0, 255                       | smallint               | 0; 255",
                "UINT16 | -1      | 65535                        | int                    | 65535",
                "UINT32 | -1      | 4294967295                   | bigint                 | 4294967295",
                "BOOL   | -1      | true, false                  | boolean                | true; false",
                "STRING | -1      | '\u00e9\ud83d\ude00', 'b'    | string                 | \u00e9\ud83d\ude00; b",
                "STRING | -1 -1   | array(x'41', x'42')          | array<string>          | [A, B]",
                "INT32  | -1 -1   | array(1), array(), array(2)  | array<int>             | [1]; []; [2]",
                "INT32  | -1 2 -1 | array(1, 2, 3, 4)            | array<array<int>>      | [[1, 2], [3, 4]]",
                "INT32  | -1 -1 2 | array(array(1, 2)), array()  | array<array<int>>      | [[1, 2]]; []",
                "INT32  | 1 2     | array(1, 2), array(3, 4)     | array<int>             | [1, 2]; [3, 4]",
                "INT32  | 2       | array(1, 2), array(3, 4)     | array<int>             | [1, 2]; [3, 4]",
                "INT32  | scalar  | 1, 2                         | int                    | 1; 2",
                "INT32  | unknown | array(array(1), array(2))    | array<int>             | [1, 2]"
            })
    void carries(String dtype, String shape, String values, String type, String expected) throws IOException {
        Dataset<Row> scored =
                TextModel.echo(dtype, parseShape(shape)).saveIn(folder).transform(column(values));
        assertEquals(type, scored.schema().apply("y").dataType().simpleString());
        assertEquals(expected, show(scored, "y"));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "INT32  | -1       | 1, null, 2                   | column 'x': expected a value, got null",
                "INT32  | -1 -1    | array(1), array(null), array(2) | column 'x': expected a value, got null",
                "UINT8  | -1       | 1, 256, 2                    | column 'x': 256 does not fit in UINT8",
                "INT32  | -1 1     | array(1), array(1, 2), array(2) | column 'x': expected the shape [1], got [2]",
                "INT32  | -1 2 -1  | array(1, 2), array(1), array(3, 4) | column 'x': expected the shape [2, -1], got [1]",
                "INT32  | -1 -1 -1 | array(array(1)), array(array(1), array()), array(array(2)) | column 'x': expected arrays of one length, got 1 and 0"
            })
    void aBadRowGoesToTheErrorColumn(String dtype, String shape, String values, String error) throws IOException {
        Dataset<Row> scored = TextModel.echo(dtype, parseShape(shape))
                .saveIn(folder)
                .setErrorCol("error")
                .transform(column(values));
        assertEquals("null; " + error + "; null", show(scored, "error"));
        assertEquals("true; null; true", show(scored.selectExpr("if(y is null, null, true) as y"), "y"));
    }

    @Test
    void anOutputWithoutRowsIsAnArrayOfEachRowsOwn() throws IOException {
        Dataset<Row> scored = new TextModel()
                .input("x", "STRING", -1)
                .input("separator", "STRING")
                .node("split", "StringSplitV2", "", "x", "separator")
                .node("words", "Identity", TextModel.type("T", "STRING"), "split:1")
                .output("y", "words", "STRING", -1)
                .saveIn(folder)
                .transform(column("'a b', 'c'").selectExpr("x", "' ' as separator"));
        assertEquals("[a, b]; [c]", show(scored, "y"));
    }

    @Test
    void rowsThatTheModelRefusesAreFoundInTheirBatch() throws IOException {
        SavedModelTransformer parser = new TextModel()
                .input("x", "STRING", -1)
                .node("number", "StringToNumber", TextModel.type("out_type", "INT32"), "x")
                .output("y", "number", "INT32", -1)
                .saveIn(folder);
        Dataset<Row> texts = column("'1', '2', 'three', '4', 'five', '6', '7'");
        fails(SparkException.class, "row 3 of this partition", () -> parser.transform(texts)
                .collect());
        Dataset<Row> scored = parser.setErrorCol("error").transform(texts);
        assertEquals("1; 2; null; 4; null; 6; 7", show(scored, "y"));
        assertEquals("three; five", show(scored.where("contains(error, x)"), "x"));
    }

    @Test
    void rowsRunInBatchesOfOneShape() throws IOException {
        SavedModelTransformer counter = new TextModel()
                .input("x", "INT32", -1, -1)
                .node("size", "Size", TextModel.type("T", "INT32"), "x")
                .node("plus", "AddV2", TextModel.type("T", "INT32"), "x", "size")
                .output("y", "plus", "INT32", -1, -1)
                .saveIn(folder);
        Dataset<Row> zeros = column("array(0), array(0, 0), array(0), array(0), array(0)");
        assertEquals("[3]; [2, 2]; [3]; [3]; [1]", show(counter.setBatchSize(4).transform(zeros), "y"));
    }

    @Test
    void aBatchThatPassesTheLimitIsSplitButOneRowIsNotBlamed() throws IOException {
        SavedModelTransformer limited = TextModel.echo("FLOAT", -1, -1)
                .saveIn(folder)
                .setMemoryLimit(1 << 20)
                .setErrorCol("error");
        Dataset<Row> rows = SPARK.range(8).selectExpr("array_repeat(1, 100000) as x");
        assertEquals(8, limited.transform(rows).where("size(y) = 100000").count());
        fails(SparkException.class, "RESOURCE_EXHAUSTED", () -> limited.transform(column("array_repeat(1, 400000)"))
                .collect());
    }

    @Test
    void anInputWithADefaultNeedsNoColumn() throws IOException {
        SavedModelTransformer scaler = new TextModel()
                .input("x", "FLOAT", -1)
                .optionalInput("factor", 2)
                .node("product", "Mul", TextModel.type("T", "FLOAT"), "x", "factor")
                .output("y", "product", "FLOAT", -1)
                .saveIn(folder);
        assertEquals("6.0; 8.0", show(scaler.transform(column("3, 4")), "y"));
        assertEquals("9.0; 16.0", show(scaler.transform(column("3, 4").withColumn("FACTOR", col("x"))), "y"));
    }

    @Test
    void otherColumnsAndBytesThatAreNotTextComeThroughUnchanged() throws IOException {
        Dataset<Row> given = column("string(x'ff00')")
                .selectExpr(
                        "x",
                        "named_struct('a', array(x), 'b', map(x, 1.25)) as nested",
                        "interval 1 day as twin",
                        "timestamp'2021-10-31 01:30:00.123456' as twin",
                        "null as `a.b`")
                .withMetadata("x", new MetadataBuilder().putString("unit", "m").build());
        Dataset<Row> scored = TextModel.echo("STRING", -1).saveIn(folder).transform(given);
        assertEquals(given.schema().add("y", "string", false), scored.schema());
        assertEquals(given.first(), scored.drop("y").first());
        assertEquals("FF00FF00FF00", show(scored.selectExpr("hex(concat(x, nested.a[0], y)) as y"), "y"));
    }

    @Test
    void anOutputThatIsNotOneForEachRowIsRefused() throws IOException {
        SavedModelTransformer shaper = new TextModel()
                .input("x", "INT32", -1)
                .node("copies", "Tile", TextModel.type("T", "INT32"), "x", "x")
                .output("y", "copies", "INT32", -1)
                .saveIn(folder);
        fails(SparkException.class, "output 'y': expected", () -> shaper.transform(column("2"))
                .collect());
    }

    @Test
    void aMismatchFailsOnTheDriverWithTheColumnsName() throws IOException {
        StructType good = readCsv("candidates.csv").schema();
        refuses("'cost'", ranker().mapInput("price", "cost"), good);
        refuses("column 'category' is string", ranker().mapInput("price", "category"), good);
        refuses("column 'price' is double", ranker().mapInput("item_id", "price"), good);
        refuses("column 'list' is array<float>", ranker().mapInput("price", "list"), good.add("list", "array<float>"));
        refuses("one column named 'price'", ranker(), good.add("price", "float"));
        refuses("one column named 'category'", ranker(), new StructType());
        refuses("the column 'Price'", ranker().mapOutput("click", "Price"), good);
        refuses("the column 'click'", ranker().setErrorCol("click"), good);
        refuses("no input 'cost'", ranker().mapInput("cost", "price"), good);
        refuses("no output 'score'", ranker().mapOutput("score", "score"), good);
        refuses("no signature 'absent'", ranker().setSignature("absent"), good);
        refuses("cannot load " + RANKER, ranker().setTags(new String[] {"train"}), good);
        refuses("no saved_model.pb", ranker().setModelPath(folder.toString()), good);
        refuses("modelPath is not set", new SavedModelTransformer(), good);
        refuses("the input 'x' is COMPLEX64", TextModel.echo("COMPLEX64", -1).saveIn(folder), good.add("x", "float"));
    }

    @Test
    void isAStageOfASavedPipeline() throws IOException {
        PipelineStage[] stages = {
            new VectorAssembler().setInputCols(new String[] {"x", "x"}).setOutputCol("features"),
            TextModel.echo("FLOAT", -1, 2)
                    .saveIn(folder.resolve("model"))
                    .mapInput("x", "features")
                    .mapOutput("y", "pair")
                    .copy(ParamMap.empty())
        };
        String saved = folder.resolve("pipeline").toString();
        new Pipeline().setStages(stages).fit(column("1")).save(saved);
        assertEquals("[0.0, 0.0]; [7.0, 7.0]", show(PipelineModel.load(saved).transform(column("0, 7")), "pair"));
    }

    @Test
    void aJobKeepsTheModelThatItWasGivenAndALaterOneSeesANewOne() throws IOException {
        Dataset<Row> before = TextModel.echo("INT32", -1).saveIn(folder).transform(column("1"));
        Dataset<Row> after = TextModel.echo("DOUBLE", -1).saveIn(folder).transform(column("1"));
        Files.delete(folder.resolve("saved_model.pbtxt"));
        assertEquals("1 1.0", show(before, "y") + " " + show(after, "y"));
    }

    @Test
    void tasksShareAModelAndOnlyTheLatestStay() throws IOException {
        Dataset<Row> rows = SPARK.range(0, 6, 1, 3).toDF("x");
        for (int i = 0; i <= ModelCache.MOST_IDLE; i++) {
            SavedModelTransformer echo = TextModel.echo("INT64", -1).saveIn(folder.resolve("model" + i));
            assertEquals("0; 1; 2; 3; 4; 5", show(echo.transform(rows), "y"));
        }
        assertEquals(ModelCache.MOST_IDLE, Plateau.ledger().models().size());
        assertEquals(ModelCache.MOST_IDLE, Plateau.memory().getModelBytes().size());
        assertEquals(0, Plateau.memory().getTensorsNeverClosed());
    }

    private static SavedModelTransformer ranker() {
        return new SavedModelTransformer().setModelPath(RANKER.resolve("model").toString());
    }

    private static Dataset<Row> readCsv(String name) {
        return SPARK.read()
                .option("header", true)
                .option("inferSchema", true)
                .csv(RANKER.resolve(name).toString());
    }

    /** The column "x", with a row for each of these SQL values. */
    private static Dataset<Row> column(String values) {
        return SPARK.sql("select explode(array(" + values + ")) as x");
    }

    private static long[] parseShape(String text) {
        return text.equals("unknown")
                ? null
                : Stream.of(text.split(" "))
                        .filter(dim -> !dim.equals("scalar"))
                        .mapToLong(Long::parseLong)
                        .toArray();
    }

    private static String show(Dataset<Row> rows, String column) {
        return rows.select(col(column).cast("string")).collectAsList().stream()
                .map(row -> String.valueOf(row.get(0)))
                .collect(Collectors.joining("; "));
    }

    private static void refuses(String words, SavedModelTransformer transformer, StructType schema) {
        fails(IllegalArgumentException.class, words, () -> transformer.transformSchema(schema));
    }

    private static void fails(Class<? extends Exception> type, String words, Executable action) {
        String message = assertThrows(type, action).getMessage();
        assertTrue(message.contains(words), message);
    }
}
