import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Arguments: brokers, topic. For each codec, sends a batch of several blocks, a huge one, and a last message. */
public class Produce {
  public static void main(String[] args) throws Exception {
    for (String codec : new String[] {"gzip", "snappy", "lz4", "zstd"}) {
      Map<String, Object> settings = Map.of(
          "bootstrap.servers", args[0],
          "compression.type", codec,
          "linger.ms", 60_000,
          "batch.size", 1 << 20,
          "max.request.size", 64 << 20,
          "buffer.memory", 128 << 20);
      try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
        for (int n = 0; n < 3; n++) producer.send(message(args[1], codec + n, 100_000));
        producer.flush();
        producer.send(message(args[1], codec + "-huge", 33 << 20));
        producer.flush();
        producer.send(message(args[1], codec + "-last", 0));
      }
    }
  }

  private static ProducerRecord<String, String> message(String topic, String name, int padding) {
    return new ProducerRecord<>(topic, "{\"padding\": \"" + "x".repeat(padding) + "\", \"name\": \"" + name + "\"}");
  }
}
