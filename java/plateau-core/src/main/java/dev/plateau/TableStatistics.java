package dev.plateau;

import java.util.List;

/** A snapshot of the lookups in one vocabulary table. */
public final class TableStatistics {
    private final String name;
    private final long keysLookedUp;
    private final long unknownKeys;
    private final List<String> unknownSample;

    static List<TableStatistics> readAll(byte[] description) {
        Reply reply = new Reply(description);
        return reply.list(() -> new TableStatistics(reply));
    }

    private TableStatistics(Reply reply) {
        name = reply.text();
        keysLookedUp = reply.number();
        unknownKeys = reply.number();
        unknownSample = reply.list(reply::text);
    }

    /** The vocabulary's file, or else the scope of the lookup. It is unique in the model, and the same on each load. */
    public String name() {
        return name;
    }

    public long keysLookedUp() {
        return keysLookedUp;
    }

    /** How many of the keys the table did not know. A key counts each time that it comes. */
    public long unknownKeys() {
        return unknownKeys;
    }

    /**
     * The first distinct unknown keys, at most 8. Integers are in decimal. A key of over 64 bytes is cut short, and ends
     * with "...".
     */
    public List<String> unknownSample() {
        return unknownSample;
    }

    /** Leaves out the sample of keys, because those are user data and this text may be logged. */
    @Override
    public String toString() {
        return name + ": " + unknownKeys + " of " + keysLookedUp + " keys unknown";
    }
}
