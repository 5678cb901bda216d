import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.shims.ShimLoader;

/** Hive's metastore on several ports over one store. Each argument is protection=port. */
public class Metastores {
  public static void main(String[] arguments) throws Exception {
    for (String argument : arguments) {
      String[] words = argument.split("=");
      HiveConf conf = new HiveConf();
      conf.set("hadoop.rpc.protection", words[0]);
      int port = Integer.parseInt(words[1]);
      new Thread(() -> serve(port, conf)).start();
      // They would race to make the default database.
      while (!listening(port)) {
        Thread.sleep(20);
      }
    }
  }

  private static boolean listening(int port) {
    try (java.net.Socket probe = new java.net.Socket("127.0.0.1", port)) {
      return true;
    } catch (java.io.IOException refused) {
      return false;
    }
  }

  private static void serve(int port, HiveConf conf) {
    try {
      HiveMetaStore.startMetaStore(port, ShimLoader.getHadoopThriftAuthBridge(), conf);
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }
}
