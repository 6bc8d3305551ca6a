/** SQL or a value that cannot be sent to Spark. The message gives the place and the remedy. */
export class SqlTextError extends Error {
  override readonly name = 'SqlTextError';
}

/** What is wrong at one place in some SQL. */
export interface Fault {
  offset: number;
  /** Goes on from "The SQL". */
  cause: string;
  remedy: string;
}
