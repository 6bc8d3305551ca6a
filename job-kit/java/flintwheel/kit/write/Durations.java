package flintwheel.kit.write;

import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;

/** The session's settings of time. */
final class Durations {
  private Durations() {}

  static long msOf(String key, String fallback) {
    String value = SparkSession.active().conf().get(key, fallback).trim();
    if (!value.matches("\\d{1,9}(ms|s|m|h|d)")) {
      throw new IllegalArgumentException(key + " is \"" + value + "\". Give a number with its unit, such as "
          + fallback + ".");
    }
    return new SparkConf(false).getTimeAsMs(key, value);
  }
}
