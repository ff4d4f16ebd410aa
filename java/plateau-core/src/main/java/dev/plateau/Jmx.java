package dev.plateau;

import java.lang.management.ManagementFactory;
import java.util.logging.Level;
import javax.management.InstanceAlreadyExistsException;
import javax.management.InstanceNotFoundException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.StandardMBean;

/** All that needs {@code java.management}. A trimmed JRE lacks that module, so callers expect a LinkageError. */
final class Jmx {
    private static final String NAME = "dev.plateau:type=Memory";
    private static final boolean IS_ZGC = ManagementFactory.getGarbageCollectorMXBeans().stream()
            .anyMatch(collector -> collector.getName().startsWith("ZGC"));

    /** The only strong reference to it. */
    private static WeakBean bean;

    private static ObjectName registered;

    private Jmx() {}

    static synchronized void register(MemoryMXBean figures) {
        try {
            bean = new WeakBean(new StandardMBean(figures, MemoryMXBean.class, true));
            Object standIn = bean.newStandIn();
            MBeanServer server = ManagementFactory.getPlatformMBeanServer();
            removeDeadBeans(server);
            for (int loader = 1; registered == null; loader++) {
                try {
                    ObjectName name = new ObjectName(NAME + (loader == 1 ? "" : ",loader=" + loader));
                    registered = server.registerMBean(standIn, name).getObjectName();
                } catch (InstanceAlreadyExistsException e) {
                    Leaks.LOG.log(Level.FINER, "another class loader has that name", e);
                }
            }
        } catch (JMException | ReflectiveOperationException | SecurityException e) {
            Leaks.LOG.log(Level.FINE, "cannot register the JMX bean", e);
        }
    }

    /** Unregisters the beans of class loaders that have been collected. */
    private static void removeDeadBeans(MBeanServer server) throws JMException {
        for (ObjectName name : server.queryNames(new ObjectName(NAME + ",*"), null)) {
            try {
                if (server.getAttribute(name, "TensorsClosed") == null) {
                    server.unregisterMBean(name);
                }
            } catch (InstanceNotFoundException e) {
                Leaks.LOG.log(Level.FINER, "another class loader has removed it", e);
            }
        }
    }

    static synchronized void unregister() {
        try {
            if (registered != null) {
                ManagementFactory.getPlatformMBeanServer().unregisterMBean(registered);
            }
        } catch (JMException e) {
            Leaks.LOG.log(Level.FINE, "cannot unregister the JMX bean", e);
        }
        registered = null;
    }

    /** Whether a whole collection leaves the program's threads running. */
    static boolean collectsConcurrently() {
        return IS_ZGC;
    }

    /** Unlike {@code System.gc()}, this works under -XX:+DisableExplicitGC on every JVM that has ZGC. */
    static void runCycle() {
        if (!command("gcRun", new Object[0], new String[0])) {
            System.gc();
        }
    }

    /**
     * Forces a full collection by asking for a count of the live objects. The direct command, {@code gcRun}, does
     * nothing on Java 8 under -XX:+DisableExplicitGC.
     */
    static void collect() {
        if (IS_ZGC) {
            runCycle();
        } else {
            command("gcClassHistogram", new Object[] {new String[0]}, new String[] {String[].class.getName()});
        }
    }

    private static boolean command(String name, Object[] arguments, String[] types) {
        try {
            ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
            ManagementFactory.getPlatformMBeanServer().invoke(commands, name, arguments, types);
            return true;
        } catch (JMException | SecurityException e) {
            Leaks.LOG.log(Level.FINE, "this JVM has no command to collect", e);
            return false;
        }
    }
}
