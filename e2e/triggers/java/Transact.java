import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Arguments: brokers, topic, and steps such as `a:abort`, `a:commit` or `a:NAME`, each for the producer `a`. */
public class Transact {
  public static void main(String[] args) throws Exception {
    String topic = args[1];
    Map<String, KafkaProducer<String, String>> producers = new HashMap<>();
    Map<String, Boolean> open = new HashMap<>();
    for (int at = 2; at < args.length; at++) {
      String[] step = args[at].split(":");
      var producer = producers.computeIfAbsent(step[0], name -> start(args[0], topic + name));
      if (open.put(step[0], true) == null) producer.beginTransaction();
      if (step[1].equals("abort")) producer.abortTransaction();
      else if (step[1].equals("commit")) producer.commitTransaction();
      else {
        producer.send(new ProducerRecord<>(topic, "{\"name\": \"" + step[1] + "\"}")).get();
        continue;
      }
      open.remove(step[0]);
    }
    producers.values().forEach(KafkaProducer::close);
  }

  private static KafkaProducer<String, String> start(String brokers, String id) {
    Map<String, Object> settings = Map.of("bootstrap.servers", brokers, "transactional.id", id);
    var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    producer.initTransactions();
    return producer;
  }
}
