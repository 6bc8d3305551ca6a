/**
 * Each scheduler process counts its commits in a row of its own. A database that shows a lower count than
 * was once committed has gone back in time.
 */
import { randomUUID } from 'node:crypto';
import { type Database, installationChanges, Prisma } from '@flintwheel/database';
import { retractLockLosses } from '@flintwheel/hive';
import { timeOf } from './ids';

const { sql } = Prisma;

/** `atMs` is by the machine's clock, as the times in ids and in Kafka are. */
export interface Count {
  writer: string;
  count: number;
  atMs: number;
}

export const storedCount = (writer: string): Prisma.Sql =>
  sql`coalesce((SELECT count::float8 FROM commit_counts WHERE writer = ${writer}::uuid), 0)`;

export class Counter {
  /** The highest that is known to be committed. */
  last: Count = { writer: randomUUID(), count: 0, atMs: 0 };
  private issued = 0;

  /** The statement counts nothing in a database that is behind, which would hide that. */
  next(): { statement: Prisma.Sql; committed(): void } {
    const { writer, count } = this.last;
    const next = { writer, count: ++this.issued, atMs: Date.now() };
    return {
      statement: sql`
        INSERT INTO commit_counts AS c (writer, count, at)
        SELECT ${writer}::uuid, ${next.count}::bigint, ${new Date(next.atMs)}::timestamptz
        WHERE ${storedCount(writer)} >= ${count}::float8
        ON CONFLICT (writer) DO UPDATE SET count = greatest(c.count, excluded.count), at = greatest(c.at, excluded.at)`,
      committed: () => void (next.count > this.last.count && (this.last = next)),
    };
  }
}

export async function lacks(db: Database, { writer, count }: Count): Promise<boolean> {
  const [row] = await db.$queryRaw<{ stored: number }[]>`SELECT ${storedCount(writer)} AS stored`;
  return (row?.stored ?? 0) < count;
}

/** The last sign of work in the database, up to an instant. The release before counts has left only its runs. */
export async function lastWorkUntil(db: Database, until: Date): Promise<Date> {
  const [row] = await db.$queryRaw<{ at: Date | null }[]>`
    SELECT max(at) AS at FROM commit_counts WHERE at <= ${until}`;
  if (row?.at) return row.at;
  const [earlier] = await db.$queryRaw<{ runId: string | null; at: Date }[]>`
    SELECT (SELECT max(latest_run_id::text) FROM partitions) AS "runId",
      CASE WHEN upgraded THEN (SELECT min(finished_at) FROM _prisma_migrations) ELSE named_at END AS at
    FROM installation`;
  const last = earlier?.runId ? timeOf(earlier.runId) : (earlier?.at ?? new Date(0));
  return last < until ? last : until;
}

export interface Evidence {
  /** A clause, in which "it" is the database. */
  because: string;
  wholeUntil: Date;
  /** It is entered as if it had been committed, so that it holds the work only once. */
  lacking?: Count;
}

export async function holdWork(db: Database, { because, wholeUntil, lacking }: Evidence): Promise<void> {
  await db.$executeRaw`
    WITH retracted AS (${retractLockLosses(wholeUntil)}),
    entered AS (
      INSERT INTO commit_counts AS c (writer, count, at)
      SELECT ${lacking?.writer ?? null}::uuid, ${lacking?.count ?? 0}::bigint, ${wholeUntil}::timestamptz
      WHERE ${lacking !== undefined}::boolean
      ON CONFLICT (writer) DO UPDATE SET count = greatest(c.count, excluded.count))
    ${installationChanges.hold(because, wholeUntil)}`;
}
