/** Prints what Livy cannot read, by each way that a JVM has, and then more than a pipe holds. */
public class Noisy {
  public static void main(String[] args) throws Exception {
    byte[] latin1 = "Andr\u00e9\n".getBytes("ISO-8859-1");
    System.out.write(latin1);
    System.err.write(latin1);
    new ProcessBuilder("printf", "Andr\\351\\n").inheritIO().start().waitFor();
    for (int line = 0; line < 100; line++) System.out.printf("%4000d%n", line);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("The end")));
  }
}
