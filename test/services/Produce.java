import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Arguments: brokers, topic, file, codecs. Deals the file's lines out to one of Kafka's own producers for each codec. */
public class Produce {
  public static void main(String[] args) throws Exception {
    List<String> lines = Files.readAllLines(Path.of(args[2]));
    String[] codecs = args[3].split(",");
    for (int c = 0; c < codecs.length; c++) {
      Map<String, Object> settings =
          Map.of("bootstrap.servers", args[0], "compression.type", codecs[c], "linger.ms", 200, "batch.size", 500_000);
      try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
        for (int i = c; i < lines.size(); i += codecs.length) producer.send(new ProducerRecord<>(args[1], lines.get(i)));
      }
    }
  }
}
