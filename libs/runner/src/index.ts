export type * from './runner';
export { readSparkError, readSparkLog } from './spark-failures';
