import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.io.RandomAccessFile;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.crypto.key.KeyProvider;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.server.namenode.AuditLogger;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Real NameNodes and DataNodes, and Hadoop's own client for them, under the orders of hdfs.py.
 * An order is one line of words with tabs between: a cluster's name, a verb and its arguments.
 */
public class Clusters {
  private static final AtomicLong OPENS = new AtomicLong();

  /** Counts the times that any NameNode is asked where a file's blocks are. */
  public static class Audit implements AuditLogger {
    @Override
    public void initialize(Configuration conf) {}

    @Override
    public void logAuditEvent(
        boolean allowed, String user, InetAddress from, String verb, String a, String b, FileStatus s) {
      OPENS.addAndGet(verb.equals("open") ? 1 : 0);
    }
  }

  private final Map<String, MiniDFSCluster.DataNodeProperties> stopped = new HashMap<>();
  private MiniDFSCluster cluster;
  private DistributedFileSystem files;
  private int active;

  public static void main(String[] arguments) throws Exception {
    Map<String, Clusters> all = new HashMap<>();
    int port = Integer.parseInt(arguments[0]);
    try (ServerSocket listener = new ServerSocket(port, 8, InetAddress.getLoopbackAddress())) {
      while (true) {
        try (Socket socket = listener.accept();
            PrintWriter out = new PrintWriter(socket.getOutputStream(), true, StandardCharsets.UTF_8)) {
          String line =
              new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8))
                  .readLine();
          if (line != null) {
            answer(all, line.split("\t"), out);
          }
        }
      }
    }
  }

  private static void answer(Map<String, Clusters> all, String[] words, PrintWriter out) {
    try {
      Clusters one = all.computeIfAbsent(words[0], name -> new Clusters());
      out.print("ok " + one.obey(words[0], words[1], Arrays.copyOfRange(words, 2, words.length)));
    } catch (Throwable failure) {
      failure.printStackTrace(out);
    }
  }

  private Object obey(String name, String verb, String[] a) throws Exception {
    switch (verb) {
      case "start" -> start(name, a[0], Integer.parseInt(a[1]), Arrays.copyOfRange(a, 2, a.length));
      case "shell" -> {
        return new FsShell(files.getConf()).run(a);
      }
      case "put-with" -> put(new Path(a[0]), new Path(a[1]), Arrays.copyOfRange(a, 2, a.length));
      case "stat" -> {
        FileStatus status = files.getFileStatus(new Path(a[0]));
        return String.join(
            " ", status.getOwner(), "" + status.getPermission(), "" + status.getReplication());
      }
      case "opens" -> {
        return OPENS.get();
      }
      case "read-all" -> readAll(new Path(a[0]), Integer.parseInt(a[1]));
      case "stop-name-node" -> cluster.shutdownNameNode(active);
      case "activate-other" -> activate(1 - active);
      case "stop-data-node" -> stopped.put(a[0], cluster.stopDataNode(a[0]));
      case "token-life" -> setTokenLife(Long.parseLong(a[0]));
      case "mend" -> mend();
      case "replicas" -> {
        return Arrays.stream(firstBlock(a[0]).getLocations())
            .map(node -> node.getXferAddr())
            .collect(Collectors.joining(" "));
      }
      case "corrupt" -> corrupt(firstBlock(a[0]), a[1]);
      case "lose" -> cluster.corruptBlockOnDataNodesByDeletingBlockFile(firstBlock(a[0]).getBlock());
      case "leave-open" -> {
        FSDataOutputStream stream = files.create(new Path(a[0]));
        stream.write(new byte[Integer.parseInt(a[1])]);
        stream.hflush();
      }
      case "quota" -> files.setQuota(new Path(a[0]), Long.MAX_VALUE, Long.parseLong(a[1]));
      case "erasure-code" -> {
        files.enableErasureCodingPolicy("XOR-2-1-1024k");
        files.setErasureCodingPolicy(new Path(a[0]), "XOR-2-1-1024k");
      }
      case "encrypt" -> encrypt(new Path(a[0]));
      default -> throw new IllegalArgumentException(verb);
    }
    return "";
  }

  private void start(String name, String siteFile, int dataNodes, String[] ports) throws Exception {
    Configuration conf = new HdfsConfiguration();
    conf.addResource(new Path(siteFile));
    conf.set("dfs.namenode.audit.loggers", Audit.class.getName());
    UserGroupInformation.setConfiguration(conf);
    MiniDFSNNTopology.NSConf service = new MiniDFSNNTopology.NSConf(ports.length > 1 ? name : null);
    for (int i = 0; i < ports.length; i++) {
      String id = ports.length > 1 ? "nn" + i : null;
      service.addNN(new MiniDFSNNTopology.NNConf(id).setIpcPort(Integer.parseInt(ports[i])));
    }
    cluster =
        new MiniDFSCluster.Builder(conf, new File(name).getAbsoluteFile())
            .nnTopology(new MiniDFSNNTopology().addNameservice(service))
            .numDataNodes(dataNodes)
            .storagesPerDatanode(1)
            .build();
    if (ports.length > 1) {
      cluster.transitionToActive(0);
    }
    connect();
  }

  private void activate(int index) throws Exception {
    cluster.transitionToActive(index);
    active = index;
    connect();
  }

  private void connect() throws Exception {
    Configuration conf = new Configuration(cluster.getConfiguration(active));
    FileSystem.setDefaultUri(conf, "hdfs://127.0.0.1:" + cluster.getNameNodePort(active));
    files = (DistributedFileSystem) FileSystem.get(conf);
  }

  /** Starts what was stopped, and makes the first NameNode the active one again. */
  private void mend() throws Exception {
    for (int i = 0; i < cluster.getNumNameNodes(); i++) {
      if (cluster.getNameNode(i) == null) {
        cluster.restartNameNode(i, false);
      }
    }
    for (MiniDFSCluster.DataNodeProperties node : stopped.values()) {
      cluster.restartDataNode(node, true);
    }
    stopped.clear();
    cluster.waitActive();
    while (cluster.getNameNode(0).isInSafeMode()) {
      Thread.sleep(20);
    }
    if (cluster.getNumNameNodes() > 1) {
      cluster.transitionToStandby(1);
      activate(0);
    }
    cluster.triggerHeartbeats();
    cluster.triggerBlockReports();
  }

  private void put(Path local, Path remote, String[] settings) throws Exception {
    Configuration conf = new Configuration(files.getConf());
    for (String setting : settings) {
      conf.set(setting.split("=")[0], setting.split("=")[1]);
    }
    try (FileSystem configured = FileSystem.newInstance(conf)) {
      configured.copyFromLocalFile(local, remote);
    }
  }

  private void setTokenLife(long millis) {
    cluster.getNamesystem(active).getBlockManager().getBlockTokenSecretManager().setTokenLifetime(millis);
  }

  private LocatedBlock firstBlock(String path) throws Exception {
    return files.getClient().getLocatedBlocks(path, 0).get(0);
  }

  private void corrupt(LocatedBlock block, String address) throws Exception {
    for (int i = 0; i < cluster.getDataNodes().size(); i++) {
      if (cluster.getDataNodes().get(i).getDatanodeId().getXferAddr().equals(address)) {
        try (RandomAccessFile file = new RandomAccessFile(cluster.getBlockFile(i, block.getBlock()), "rw")) {
          file.seek(file.length() / 2);
          file.write('#');
        }
      }
    }
  }

  private void encrypt(Path folder) throws Exception {
    KeyProvider keys = cluster.getNamesystem(active).getProvider();
    keys.createKey(folder.getName(), new KeyProvider.Options(files.getConf()));
    keys.flush();
    files.getClient().setKeyProvider(keys);
    files.createEncryptionZone(folder, folder.getName());
  }

  private void readAll(Path folder, int threads) throws Exception {
    List<Callable<Void>> reads = new ArrayList<>();
    for (FileStatus status : files.listStatus(folder)) {
      reads.add(
          () -> {
            byte[] buffer = new byte[1 << 20];
            try (FSDataInputStream stream = files.open(status.getPath())) {
              for (long left = status.getLen(); left > 0; left -= buffer.length) {
                stream.readFully(buffer, 0, (int) Math.min(left, buffer.length));
              }
            }
            return null;
          });
    }
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    for (Future<Void> read : pool.invokeAll(reads)) {
      read.get();
    }
    pool.shutdown();
  }
}
