package flintwheel.kit.write;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** The small files in which a writer tells the next one what it was doing. Each holds some lists of texts. */
final class Records {
  private Records() {}

  @SafeVarargs
  static void write(FileSystem fileSystem, Path file, Collection<String>... lists) throws IOException {
    try (DataOutputStream stream = fileSystem.create(file)) {
      stream.writeInt(lists.length);
      for (Collection<String> list : lists) {
        stream.writeInt(list.size());
        for (String text : list) stream.writeUTF(text);
      }
    }
  }

  /** Null unless it was written to its end. */
  static List<List<String>> read(FileSystem fileSystem, Path file) throws IOException {
    try (DataInputStream stream = new DataInputStream(new BufferedInputStream(fileSystem.open(file)))) {
      List<List<String>> lists = new ArrayList<>();
      for (int left = stream.readInt(); left > 0; left--) {
        List<String> list = new ArrayList<>();
        for (int texts = stream.readInt(); texts > 0; texts--) list.add(stream.readUTF());
        lists.add(list);
      }
      return lists;
    } catch (FileNotFoundException | EOFException | ChecksumException unfinished) {
      return null;
    }
  }

  static List<String> texts(Collection<Path> paths) {
    return paths.stream().map(path -> path == null ? "" : path.toUri().toString()).collect(Collectors.toList());
  }

  static List<Path> paths(List<String> texts) {
    return texts.stream().map(text -> text.isEmpty() ? null : new Path(URI.create(text))).collect(Collectors.toList());
  }
}
