package dev.plateau;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import javax.management.JMX;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;

class TableStatisticsTest {
    private static final String TABLE = "functional_1/string_lookup_1";
    /** Spelt as no other test spells it, since the bean adds up the models of one path. */
    private static final String PATH = Ranker.PATH + "/.";

    @Test
    void aModelCountsAndSamplesUnknownKeys() {
        Model model = load();
        assertEquals(
                "[" + TABLE + ": 0 of 0 keys unknown]", model.tableStatistics().toString());
        score(model, "kitchen", "Kitchen", "Küche", "Kitchen");
        TableStatistics table = model.tableStatistics().get(0);
        assertEquals(TABLE, table.name());
        assertEquals(4, table.keysLookedUp());
        assertEquals(3, table.unknownKeys());
        assertEquals(Arrays.asList("Kitchen", "Küche"), table.unknownSample());
        model.close();
        assertThrows(IllegalStateException.class, model::tableStatistics);
    }

    @Test
    void theBeanHasTheCountsOfOpenModels() throws MalformedObjectNameException {
        MemoryMXBean bean = JMX.newMXBeanProxy(
                ManagementFactory.getPlatformMBeanServer(),
                new ObjectName("dev.plateau:type=Memory"),
                MemoryMXBean.class);
        try (Model first = load();
                Model second = load()) {
            score(first, "kitchen", "Kitchen");
            score(second, "Toys");
            assertEquals(
                    Collections.singletonMap(TABLE, 3L), bean.getKeysLookedUp().get(PATH));
            assertEquals(
                    Collections.singletonMap(TABLE, 2L), bean.getUnknownKeys().get(PATH));
        }
        assertFalse(bean.getUnknownKeys().containsKey(PATH));
    }

    private static Model load() {
        return Model.load(PATH, new SessionOptions());
    }

    private static void score(Model model, String... categories) {
        for (String category : categories) {
            Map<String, Tensor> request = Ranker.request();
            request.put("category", Tensor.of(new String[] {category}, 1));
            model.call(request);
        }
    }
}
