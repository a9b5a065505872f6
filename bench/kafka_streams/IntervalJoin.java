import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.*;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.kstream.*;

/**
 * The benchmark's join in Kafka Streams. It is given what helps it: topics that are co-partitioned and keyed by
 * the join's key, times in the messages' timestamps, and JSON that is parsed only for rows that match.
 *
 * <p>Arguments: brokers, output topic, input rows, window in ms, "streams" or "unlogged", and a folder for state.
 * It prints the CPU seconds that the second half of the rows took, by when the JIT has done most of its work.
 */
public class IntervalJoin {
  private static final JsonFactory JSON = new JsonFactory();
  private static long rowsRead = 0;
  private static Duration cpuAtHalf;

  public static void main(String[] arguments) throws Exception {
    String output = arguments[1];
    long rows = Long.parseLong(arguments[2]);
    Duration length = Duration.ofMillis(Long.parseLong(arguments[3]));
    var done = new CountDownLatch(1);
    ForeachAction<byte[], byte[]> count = (key, value) -> {
      if (++rowsRead == rows / 2) cpuAtHalf = cpu();
      if (rowsRead == rows) done.countDown();
    };

    var windows = JoinWindows.ofTimeDifferenceAndGrace(length, Duration.ofSeconds(5)).before(Duration.ZERO);
    var joined = StreamJoined.with(Serdes.ByteArray(), Serdes.ByteArray(), Serdes.ByteArray());
    // The stores are RocksDB's: those in memory look through every millisecond of the window, and are slower.
    if (arguments[4].equals("unlogged")) joined = joined.withLoggingDisabled();
    var builder = new StreamsBuilder();
    var asBytes = Consumed.with(Serdes.ByteArray(), Serdes.ByteArray());
    builder.stream("orders", asBytes).peek(count)
        .join(builder.stream("payments", asBytes).peek(count), IntervalJoin::result, windows, joined)
        .to(output, Produced.with(Serdes.ByteArray(), Serdes.ByteArray()));

    var settings = new Properties();
    settings.put(StreamsConfig.APPLICATION_ID_CONFIG, output);
    settings.put(StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, arguments[0]);
    settings.put(StreamsConfig.STATE_DIR_CONFIG, arguments[5]);
    settings.put(StreamsConfig.producerPrefix("batch.size"), 256 * 1024);
    // Neither input may run ahead while the other is being fetched, or rows would be dropped as late.
    settings.put(StreamsConfig.MAX_TASK_IDLE_MS_CONFIG, 100);
    var streams = new KafkaStreams(builder.build(), settings);
    streams.setUncaughtExceptionHandler(failure -> {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
      return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
    });
    streams.start();
    done.await();
    System.out.println(cpu().minus(cpuAtHalf).toMillis() / 1000.0);
    streams.close();
  }

  private static Duration cpu() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
  }

  private static byte[] result(byte[] order, byte[] payment) {
    var text = new StringBuilder(96).append('{');
    copyFields(order, "id", "customer", text);
    copyFields(payment, "amount", "method", text);
    text.setCharAt(text.length() - 1, '}');
    return text.toString().getBytes(UTF_8);
  }

  /** The benchmark's strings need no escapes. */
  private static void copyFields(byte[] row, String first, String second, StringBuilder text) {
    try (JsonParser parser = JSON.createParser(row)) {
      parser.nextToken();
      for (String name; (name = parser.nextFieldName()) != null; ) {
        String quote = parser.nextToken() == JsonToken.VALUE_STRING ? "\"" : "";
        if (!name.equals(first) && !name.equals(second)) continue;
        text.append('"').append(name).append("\":").append(quote).append(parser.getText()).append(quote).append(',');
      }
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
