/**
 * Lets Spark applications write one table side by side. Each write stages in a folder of its own, and
 * only the steps that publish it take turns. What a killed driver left is undone by the next write. The
 * classes named `Held…` keep a job's rows from readers until its checks have passed.
 *
 * <p>These classes are defined in Spark's class loader, and contexts load them too, so they use nothing else
 * of the kit. All but `Copies` run on the driver alone, and they keep to calls that are the same in Scala 2.12 and 2.13.
 */
package flintwheel.kit.write;
