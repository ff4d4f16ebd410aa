package dev.plateau;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A snapshot of the native memory that the process and each of its models hold. */
public final class Ledger {
    private final String json;
    private final Account process;
    private final List<Account> models;

    Ledger(Reply reply) {
        json = reply.text();
        process = new Account(reply);
        models = reply.list(() -> new Account(reply));
    }

    /**
     * Returns the process's account. Its totals include the models. Its {@code uses} cover only the memory that belongs
     * to no model, such as large inputs.
     */
    public Account process() {
        return process;
    }

    /** Returns the models' accounts, oldest first. A closed model is listed until its last native result is freed. */
    public List<Account> models() {
        return models;
    }

    public String toJson() {
        return json;
    }

    /** One budget. */
    public static final class Account {
        private final String name;
        private final long limit;
        private final long bytes;
        private final long peakBytes;
        private final Map<String, Long> uses = new LinkedHashMap<>();
        private final RunStatistics runStatistics;

        private Account(Reply reply) {
            name = reply.text();
            limit = reply.number();
            bytes = reply.number();
            peakBytes = reply.number();
            for (long left = reply.number(); left > 0; left--) {
                uses.put(reply.text(), reply.number());
            }
            runStatistics = new RunStatistics(reply);
        }

        public String name() {
            return name;
        }

        /** {@link Long#MAX_VALUE} if there is none. */
        public long limit() {
            return limit;
        }

        public long bytes() {
            return bytes;
        }

        public long peakBytes() {
            return peakBytes;
        }

        /** Bytes by what they are held for, such as "weights". */
        public Map<String, Long> uses() {
            return Collections.unmodifiableMap(uses);
        }

        /** A model's runs through any API. The process has none of its own. */
        public RunStatistics runStatistics() {
            return runStatistics;
        }
    }
}
