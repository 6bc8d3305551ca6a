package flintwheel.kit.write;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import scala.Product;
import scala.collection.Iterator;
import scala.collection.immutable.Nil$;

/** Calls that cannot be compiled: those of Iceberg, and those of Spark that differ between its releases. */
final class Reflect {
  private Reflect() {}

  @SuppressWarnings("unchecked")
  static <Result> Result call(Object target, String name, Object... arguments) {
    Class<?> type = target instanceof Class ? (Class<?>) target : target.getClass();
    for (Method method : type.getMethods()) {
      if (!method.getName().equals(name) || !takes(method, arguments)) continue;
      try {
        method.setAccessible(true);
        return (Result) method.invoke(target, arguments);
      } catch (InvocationTargetException failure) {
        throw Unchecked.rethrow(failure.getCause());
      } catch (IllegalAccessException closed) {
        throw new IllegalStateException(closed);
      }
    }
    throw new UnsupportedOperationException("This release of " + type.getName() + " has no method " + name + ".");
  }

  /** A case class's `copy`, with one part replaced. `curried` are the arguments of its second list. */
  static <Case extends Product> Case copy(Case original, int index, Object part, Object... curried) {
    List<Object> parts = new ArrayList<>();
    for (int at = 0; at < original.productArity(); at++) parts.add(original.productElement(at));
    parts.set(index, part);
    parts.addAll(Arrays.asList(curried));
    return call(original, "copy", parts.toArray());
  }

  static <Item> List<Item> itemsOf(Object scalaCollection) {
    List<Item> items = new ArrayList<>();
    for (Iterator<Item> each = call(scalaCollection, "iterator"); each.hasNext(); ) items.add(each.next());
    return items;
  }

  /** A `Seq` in both Scala 2.12 and 2.13. */
  @SuppressWarnings("unchecked")
  static Object seqOf(Collection<?> items) {
    scala.collection.immutable.List<Object> seq = (scala.collection.immutable.List<Object>) (Object) Nil$.MODULE$;
    Object[] all = items.toArray();
    for (int index = all.length - 1; index >= 0; index--) seq = seq.$colon$colon(all[index]);
    return seq;
  }

  static String kindOf(Object value) {
    String name = value.getClass().getName();
    return name.substring(name.lastIndexOf('.') + 1).replace("$", "");
  }

  private static boolean takes(Method method, Object[] arguments) {
    Class<?>[] types = method.getParameterTypes();
    return types.length == arguments.length && IntStream.range(0, types.length).allMatch(index -> {
      Object argument = arguments[index];
      if (!types[index].isPrimitive()) return argument == null || types[index].isInstance(argument);
      return argument instanceof Number || argument instanceof Boolean;
    });
  }
}
