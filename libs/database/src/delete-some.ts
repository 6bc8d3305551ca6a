import type { Database } from './client';
import { Prisma } from './generated/client';

export const ROWS_AT_ONCE = 1000;
/** Of logs and messages, which can have a megabyte each. */
export const LARGE_ROWS_AT_ONCE = 200;

/** For pruning, which must neither hold many locks nor wait for one. */
export const deleteSome = (
  db: Database,
  table: string,
  isOld: Prisma.Sql,
  atOnce = ROWS_AT_ONCE,
): Promise<number> => db.$executeRaw`
  DELETE FROM ${Prisma.raw(table)} WHERE ctid = ANY(ARRAY(
    SELECT ctid FROM ${Prisma.raw(table)} WHERE ${isOld} LIMIT ${atOnce} FOR UPDATE SKIP LOCKED))`;
