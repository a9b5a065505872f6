import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.zip.CRC32;
import org.apache.avro.*;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.*;
import org.apache.avro.io.*;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.*;

/**
 * Kafka's and Avro's own clients, for scripts: each line of input is a call as JSON, and gets a line in reply.
 * Bytes travel as text in Latin-1.
 */
public class Clients {
  private final Map<String, Object> settings;
  private final Admin admin;
  private final Map<String, KafkaProducer<byte[], byte[]>> producers = new HashMap<>();

  Clients(String brokers) {
    settings = Map.of("bootstrap.servers", brokers, "retry.backoff.ms", 10);
    admin = Admin.create(settings);
  }

  public static void main(String[] arguments) throws Exception {
    var clients = new Clients(arguments[0]);
    var json = new ObjectMapper().enable(JsonWriteFeature.ESCAPE_NON_ASCII.mappedFeature());
    var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      JsonNode call = json.readTree(line);
      Map<String, Object> reply = new HashMap<>();
      try {
        var method = Clients.class.getDeclaredMethod(call.get("method").asText(), JsonNode.class);
        reply.put("result", method.invoke(clients, call));
      } catch (ReflectiveOperationException failure) {
        reply.put("error", String.valueOf(failure.getCause() != null ? failure.getCause() : failure));
      }
      System.out.println(json.writeValueAsString(reply));
    }
    System.exit(0);
  }

  private static String topic(JsonNode call) {
    return call.get("topic").asText();
  }

  private static byte[] bytes(JsonNode text) {
    return text == null || text.isNull() ? null : text.asText().getBytes(ISO_8859_1);
  }

  private static String text(byte[] bytes) {
    return bytes == null ? null : new String(bytes, ISO_8859_1);
  }

  void create(JsonNode call) throws Exception {
    Map<String, String> limits = new HashMap<>();
    call.path("settings").fields().forEachRemaining(entry -> limits.put(entry.getKey(), entry.getValue().asText()));
    int count = call.get("partitions").asInt();
    admin.createTopics(List.of(new NewTopic(topic(call), count, (short) 1).configs(limits))).all().get();
    awaitLeaders(topic(call), count);
  }

  void delete(JsonNode call) throws Exception {
    admin.deleteTopics(List.of(topic(call))).all().get();
    while (admin.listTopics().names().get().contains(topic(call))) Thread.sleep(20);
  }

  void grow(JsonNode call) throws Exception {
    int count = call.get("partitions").asInt();
    admin.createPartitions(Map.of(topic(call), NewPartitions.increaseTo(count))).all().get();
    awaitLeaders(topic(call), count);
  }

  private void awaitLeaders(String topic, int count) throws Exception {
    Map<TopicPartition, OffsetSpec> ends = new HashMap<>();
    for (int i = 0; i < count; i++) ends.put(new TopicPartition(topic, i), OffsetSpec.latest());
    for (int tries = 1; ; tries++) {
      try {
        admin.listOffsets(ends).all().get();
        return;
      } catch (java.util.concurrent.ExecutionException failure) {
        if (tries == 1000) throw failure;
        Thread.sleep(20);
      }
    }
  }

  void deleteBefore(JsonNode call) throws Exception {
    var before = RecordsToDelete.beforeOffset(call.get("offset").asLong());
    admin.deleteRecords(Map.of(new TopicPartition(topic(call), 0), before)).all().get();
  }

  Object committed(JsonNode call) throws Exception {
    Map<String, Long> offsets = new HashMap<>();
    admin.listConsumerGroupOffsets(call.get("group").asText()).partitionsToOffsetAndMetadata().get()
        .forEach((partition, at) -> offsets.put(partition.topic() + "/" + partition.partition(), at.offset()));
    return offsets;
  }

  private KafkaProducer<byte[], byte[]> producer(String compression, boolean hasTransactions) {
    return producers.computeIfAbsent(compression + hasTransactions, name -> {
      Map<String, Object> own = new HashMap<>(settings);
      own.put("compression.type", compression);
      own.put("linger.ms", 20);
      if (hasTransactions) own.put("transactional.id", name);
      var producer = new KafkaProducer<>(own, new ByteArraySerializer(), new ByteArraySerializer());
      if (hasTransactions) producer.initTransactions();
      return producer;
    });
  }

  /** With "transaction", which is "commit" or "abort", the messages are one. */
  void produce(JsonNode call) throws Exception {
    String ending = call.path("transaction").asText();
    var producer = producer(call.path("compression").asText("none"), !ending.isEmpty());
    if (!ending.isEmpty()) producer.beginTransaction();
    List<Future<RecordMetadata>> sent = new ArrayList<>();
    for (JsonNode message : call.get("messages")) {
      var record = new ProducerRecord<>(
          topic(call),
          message.has("partition") ? message.get("partition").asInt() : null,
          message.has("timestamp") ? message.get("timestamp").asLong() : null,
          bytes(message.get("key")),
          bytes(message.get("value")));
      for (JsonNode header : message.path("headers")) record.headers().add(header.get(0).asText(), bytes(header.get(1)));
      sent.add(producer.send(record));
    }
    producer.flush();
    for (var result : sent) result.get();
    if (ending.equals("commit")) producer.commitTransaction();
    if (ending.equals("abort")) producer.abortTransaction();
  }

  /** Gives what is committed. It waits for the end of any transaction that is open. */
  private void readAll(String topic, Consumer<ConsumerRecord<byte[], byte[]>> visit) throws Exception {
    Map<String, Object> own = new HashMap<>(settings);
    own.put("isolation.level", "read_committed");
    own.put("fetch.max.wait.ms", 10);
    try (var consumer = new KafkaConsumer<>(own, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      var partitions = consumer.partitionsFor(topic).stream().map(it -> new TopicPartition(topic, it.partition())).toList();
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      var ends = admin.listOffsets(partitions.stream().collect(toMap(it -> it, it -> OffsetSpec.latest()))).all().get();
      while (partitions.stream().anyMatch(it -> consumer.position(it) < ends.get(it).offset())) {
        consumer.poll(Duration.ofMillis(20)).forEach(visit);
      }
    }
  }

  /** Writes each value as a line of a file, for a topic that is too large for a reply. */
  void dump(JsonNode call) throws Exception {
    try (var file = new PrintWriter(call.get("path").asText(), ISO_8859_1)) {
      readAll(topic(call), record -> file.println(text(record.value())));
    }
  }

  Object consume(JsonNode call) throws Exception {
    List<Map<String, Object>> messages = new ArrayList<>();
    readAll(topic(call), record -> {
      Map<String, String> headers = new HashMap<>();
      record.headers().forEach(header -> headers.put(header.key(), text(header.value())));
      Map<String, Object> message = new HashMap<>();
      message.put("key", text(record.key()));
      message.put("value", text(record.value()));
      message.put("partition", record.partition());
      message.put("timestamp", record.timestamp());
      message.put("headers", headers);
      messages.add(message);
    });
    return messages;
  }

  /** The count of messages, and the sum of the CRC-32 of each one's key and value. */
  Object digest(JsonNode call) throws Exception {
    long[] digest = {0, 0};
    readAll(topic(call), record -> {
      var sum = new CRC32();
      sum.update(record.key());
      sum.update(record.value());
      digest[0]++;
      digest[1] += sum.getValue();
    });
    return digest;
  }

  /** The last of the schemas may name those before it. */
  private static Schema schema(JsonNode call) {
    var parser = new Schema.Parser();
    Schema schema = null;
    for (JsonNode text : call.get("schemas")) schema = parser.parse(text.asText());
    return schema;
  }

  /** From Avro's JSON encoding to its binary one. */
  Object encodeAvro(JsonNode call) throws Exception {
    Schema schema = schema(call);
    var decoder = DecoderFactory.get().jsonDecoder(schema, call.get("datum").asText());
    Object datum = new GenericDatumReader<>(schema).read(null, decoder);
    var out = new ByteArrayOutputStream();
    // This one gives the size of each block of an array or a map.
    var encoder = EncoderFactory.get().blockingBinaryEncoder(out, null);
    new GenericDatumWriter<>(schema).write(datum, encoder);
    encoder.flush();
    return text(out.toByteArray());
  }

  /** From the binary encoding to plain values, with each logical type as Java prints it. */
  Object decodeAvro(JsonNode call) throws Exception {
    var data = new GenericData();
    List.of(new Conversions.DecimalConversion(), new TimeConversions.DateConversion(),
            new TimeConversions.TimeMicrosConversion(), new TimeConversions.TimestampMillisConversion(),
            new TimeConversions.TimestampMicrosConversion(), new TimeConversions.LocalTimestampMillisConversion(),
            new TimeConversions.LocalTimestampMicrosConversion())
        .forEach(data::addLogicalTypeConversion);
    Schema schema = schema(call);
    var decoder = DecoderFactory.get().binaryDecoder(bytes(call.get("bytes")), null);
    Object datum = new GenericDatumReader<>(schema, schema, data).read(null, decoder);
    if (!decoder.isEnd()) throw new IllegalArgumentException("bytes are left over");
    return plain(datum);
  }

  private static Object plain(Object datum) {
    if (datum instanceof Collection<?> items) return items.stream().map(Clients::plain).toList();
    Map<String, Object> members = new HashMap<>();
    if (datum instanceof GenericRecord record) {
      record.getSchema().getFields().forEach(field -> members.put(field.name(), plain(record.get(field.pos()))));
    } else if (datum instanceof Map<?, ?> map) {
      map.forEach((key, value) -> members.put(key.toString(), plain(value)));
    } else {
      boolean isPlain = datum == null || datum instanceof Boolean || datum instanceof Number;
      return isPlain && !(datum instanceof java.math.BigDecimal) ? datum : datum.toString();
    }
    return members;
  }
}
