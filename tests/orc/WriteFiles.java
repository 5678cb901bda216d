import java.sql.Timestamp;
import java.util.List;
import java.util.TimeZone;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.ql.exec.vector.LongColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.TimestampColumnVector;
import org.apache.orc.EncryptionAlgorithm;
import org.apache.orc.InMemoryKeystore;
import org.apache.orc.OrcFile;
import org.apache.orc.TypeDescription;

/**
 * Writes what the shared Spark cannot: local times as Hive stores them on a machine in each of some
 * zones, and an encrypted file. Arguments: a folder, the zones joined by commas, then the times.
 */
public class WriteFiles {
    static final int ROWS_PER_GROUP = 1000;

    public static void main(String[] arguments) throws Exception {
        var times = List.of(arguments).subList(2, arguments.length);
        for (String zone : arguments[1].split(",")) {
            TimeZone.setDefault(TimeZone.getTimeZone(zone));
            write(new Path(arguments[0] + "/" + zone.replace(":", "")), options(), times);
        }
        var keys = new InMemoryKeystore();
        keys.addKey("test", EncryptionAlgorithm.AES_CTR_128, new byte[16]);
        var encrypted = options().setKeyProvider(keys).encrypt("test:id");
        write(new Path(arguments[0], "encrypted"), encrypted, times);
    }

    static OrcFile.WriterOptions options() {
        return OrcFile.writerOptions(new Configuration(false))
                .setSchema(TypeDescription.fromString("struct<id:int,moment:timestamp>"))
                .rowIndexStride(ROWS_PER_GROUP);
    }

    /** Each time fills a row group, and so has statistics of its own. */
    static void write(Path folder, OrcFile.WriterOptions options, List<String> times)
            throws Exception {
        try (var writer = OrcFile.createWriter(new Path(folder, "part-0.orc"), options)) {
            for (int id = 0; id < times.size(); id++) {
                var batch = options.getSchema().createRowBatch();
                for (; batch.size < ROWS_PER_GROUP; batch.size++) {
                    ((LongColumnVector) batch.cols[0]).vector[batch.size] = id;
                    ((TimestampColumnVector) batch.cols[1])
                            .set(batch.size, Timestamp.valueOf(times.get(id)));
                }
                writer.addRowBatch(batch);
            }
        }
    }
}
