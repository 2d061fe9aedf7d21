import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;

/**
 * Runs a script as an embedded streaming job, once to warm up and once more. Its last statement is the query. Prints
 * wall seconds, CPU seconds and the sum of the query's first column for each turn.
 */
public class WithFlink {
  public static void main(String[] arguments) throws Exception {
    Configuration settings = new Configuration();
    for (String service : new String[] {"rest", "jobmanager", "taskmanager"}) {
      settings.setString(service.equals("rest") ? "rest.bind-address" : service + ".bind-host", "127.0.0.1");
    }
    settings.setString("rest.address", "127.0.0.1");
    settings.setString("taskmanager.host", "127.0.0.1");
    // Two readers would each take half of the file, and one's rows would all be late for the other's windows.
    settings.setString("parallelism.default", "1");
    settings.setString("pipeline.object-reuse", "true");
    TableEnvironment tables = TableEnvironment.create(settings);

    String folder = Path.of("").toAbsolutePath().toUri().toString();
    String[] statements = Files.readString(Path.of(arguments[0])).replace("DATA/", folder).strip().split(";");
    for (int i = 0; i + 1 < statements.length; ++i) tables.executeSql(statements[i]);
    for (int turn = 0; turn < 2; ++turn) {
      long began = System.nanoTime();
      Duration cpu = cpuTime();
      double sum = 0;
      try (CloseableIterator<Row> rows = tables.executeSql(statements[statements.length - 1]).collect()) {
        while (rows.hasNext()) sum += ((Number) rows.next().getField(0)).doubleValue();
      }
      System.out.println((System.nanoTime() - began) / 1e9 + " " + cpuTime().minus(cpu).toNanos() / 1e9 + " " + sum);
    }
  }

  private static Duration cpuTime() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
  }
}
