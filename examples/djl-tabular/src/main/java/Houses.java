import ai.djl.basicdataset.tabular.CsvDataset;
import ai.djl.basicdataset.tabular.ListFeatures;
import ai.djl.translate.TranslateException;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.apache.commons.csv.CSVFormat;

/** Generated sales, whose price follows from the lot, the extras and the quality, with some noise. */
final class Houses {
    static final List<String> FEATURES = List.of("lot", "extras", "quality");

    private static final int SALES = 1460;
    /** Brings the prices near 1. DJL can normalise a label, but does not undo that in a prediction. */
    private static final double PRICE_UNIT = 100_000;

    private Houses() {}

    static CsvDataset dataset() throws IOException, TranslateException {
        Path file = Files.createTempFile("houses", ".csv");
        file.toFile().deleteOnExit();
        Random random = new Random(1);
        try (PrintWriter out = new PrintWriter(Files.newBufferedWriter(file))) {
            out.println(String.join(",", FEATURES) + ",price");
            for (int i = 0; i < SALES; i++) {
                ListFeatures house = draw(random);
                out.println(
                        String.join(",", house) + "," + (price(house) + 10_000 * random.nextGaussian()) / PRICE_UNIT);
            }
        }
        CsvDataset.CsvBuilder<?> builder = CsvDataset.builder()
                .optCsvFile(file)
                .setCsvFormat(CSVFormat.DEFAULT
                        .builder()
                        .setHeader()
                        .setSkipHeaderRecord(true)
                        .build())
                .addNumericLabel("price")
                .setSampling(32, true, true);
        FEATURES.forEach(name -> builder.addNumericFeature(name, true));
        CsvDataset dataset = builder.build();
        dataset.prepare();
        return dataset;
    }

    static ListFeatures draw(Random random) {
        ListFeatures house = new ListFeatures();
        house.add(Integer.toString(2_000 + random.nextInt(18_000)));
        house.add(Integer.toString(random.nextInt(5_000)));
        house.add(Integer.toString(1 + random.nextInt(10)));
        return house;
    }

    private static double price(ListFeatures house) {
        double lot = Double.parseDouble(house.get(0));
        double extras = Double.parseDouble(house.get(1));
        double quality = Double.parseDouble(house.get(2));
        return 30_000 + 600 * Math.sqrt(lot) + 3 * extras + 2_200 * quality * quality;
    }
}
