/**
 * Lets Spark applications write one table side by side. Each write stages in a folder of its own, and
 * only the renames that publish it take turns. What a killed driver left is undone by the next write.
 *
 * <p>These classes are defined in Spark's class loader, so they use nothing else of the kit. They run on
 * the driver alone, and keep to calls that are the same in Scala 2.12 and 2.13.
 */
package flintwheel.kit.write;
