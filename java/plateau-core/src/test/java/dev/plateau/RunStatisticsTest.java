package dev.plateau;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.management.ManagementFactory;
import java.util.Map;
import javax.management.JMX;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;

class RunStatisticsTest {
    @Test
    void theBeanHasEachModelsRunsFailuresAndTimes() throws MalformedObjectNameException {
        String path = Ranker.PATH.toString();
        MemoryMXBean bean = JMX.newMXBeanProxy(
                ManagementFactory.getPlatformMBeanServer(),
                new ObjectName("dev.plateau:type=Memory"),
                MemoryMXBean.class);
        try (Model first = Model.load(path, new SessionOptions());
                Model second = Model.load(path, new SessionOptions())) {
            assertEquals(0, bean.getRuns().get(path));
            Ranker.check(first);
            Ranker.check(second);
            Map<String, Tensor> wrong = Ranker.request();
            wrong.put("price", Tensor.of(new float[3], 3));
            assertThrows(PlateauException.class, () -> second.call(wrong));

            assertEquals(3, bean.getRuns().get(path));
            assertEquals(1, bean.getFailedRuns().get(path));
            assertTrue(bean.getTotalRunNanos().get(path) > 0);
            assertTrue(bean.getMedianRunNanos().get(path) > 0);
            assertTrue(
                    bean.getP99RunNanos().get(path) >= bean.getMedianRunNanos().get(path));
            assertTrue(
                    bean.getLongestRunNanos().get(path) >= bean.getP99RunNanos().get(path));
        }
        assertFalse(bean.getRuns().containsKey(path));
    }
}
