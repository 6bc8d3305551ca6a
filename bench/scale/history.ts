/** Fills the database with finished runs, by copying the rows that one real run has left. */
import { Client } from 'pg';

/** Within the retention of logs, so that nothing is pruned meanwhile. */
const SPAN_DAYS = 20;

/** Of copy `n`: how much older it is than the original. Copies are written oldest first, as runs are. */
const AGE = `(($2::int - n + 1) * (interval '${SPAN_DAYS} days' / $2::int))`;

/** A version 7 UUID of that age, told from others by the end of the original's. */
const copyOfId = (id: string) => `(
  lpad(to_hex((extract(epoch FROM $3::timestamptz - ${AGE}) * 1000)::bigint), 12, '0')
  || '70008000' || right(${id}::text, 12))::uuid`;

// The benchmark's own runs count up from 0.
const KEY = `'n=-' || n`;
const PARAMS = `jsonb_build_object('n', '-' || n)`;
const OF_ATTEMPTS = 'attempt_id IN (SELECT id FROM attempts WHERE run_id = $1::uuid)';

interface Copy {
  table: string;
  where: string;
  /** Beside ids and times, which every table has changed. */
  changes?: Record<string, string>;
}

const COPIES: Copy[] = [
  {
    table: 'attempts',
    where: 'run_id = $1::uuid',
    changes: { work_name: `replace(work_name, id::text, ${copyOfId('id')}::text)` },
  },
  { table: 'jobs', where: 'run_id = $1::uuid' },
  { table: 'batch_observations', where: OF_ATTEMPTS },
  { table: 'attempt_logs', where: OF_ATTEMPTS },
  { table: 'runs', where: 'id = $1::uuid', changes: { partition_key: KEY, params: PARAMS } },
  { table: 'partitions', where: 'done_run_id = $1::uuid', changes: { key: KEY, params: PARAMS } },
];

/** What a run leaves that has a request key, an input, a job with checks and a Hive transaction. */
const ONE_FOR_EACH_RUN = [
  `INSERT INTO inbox (scope, key, run_id, received_at) SELECT 'manual', id, id, created_at FROM runs`,
  `INSERT INTO run_inputs (run_id, pipeline, partition_key, params, read_run_id, pending)
   SELECT id, 'input', partition_key, params, id, false FROM runs`,
  `INSERT INTO check_verdicts (attempt_id, round, run_id, passed, outcome, summary, rules, decided_at)
   SELECT id, 1, run_id, true, 'pass', 'checks passed', '[]', ended_at FROM attempts WHERE job = 'job0'`,
  `INSERT INTO transaction_audits (attempt_id, outcome) SELECT id, 'complete' FROM attempts WHERE job = 'job0'`,
  `INSERT INTO sessions (handle, cluster, ended_at, end_cause, hive_released_at, spark_released_at)
   SELECT id, cluster, ended_at, 'attempt_ended', ended_at, ended_at FROM attempts WHERE job = 'job0'`,
];

export async function withClient<Result>(
  url: string,
  work: (db: Client) => Promise<Result>,
): Promise<Result> {
  const db = new Client({ connectionString: url });
  await db.connect();
  return work(db).finally(() => db.end());
}

async function copyRows(db: Client, { table, where, changes = {} }: Copy, values: unknown[]): Promise<void> {
  const { rows: columns } = await db.query<{ name: string; type: string }>(
    `SELECT column_name AS name, udt_name AS type FROM information_schema.columns
     WHERE table_schema = current_schema AND table_name = $1 ORDER BY ordinal_position`,
    [table],
  );
  const selected = columns.map(({ name, type }) => {
    if (type === 'uuid') return copyOfId(`"${name}"`);
    return changes[name] ?? (type === 'timestamptz' ? `"${name}" - ${AGE}` : `"${name}"`);
  });
  // Skips the checks of foreign keys, which would take longer than all the rest.
  await db.query('SET session_replication_role = replica');
  const { rowCount } = await db.query(
    `WITH original AS MATERIALIZED (SELECT * FROM ${table} WHERE ${where})
     INSERT INTO ${table} SELECT ${selected.join(', ')}
     FROM generate_series(1, $2::int) n, LATERAL (SELECT * FROM original WHERE n > 0 OFFSET 0) original`,
    values,
  );
  if (!rowCount) throw new Error(`The run left nothing in ${table} to copy.`);
}

/** The database must hold one run, which has ended and whose batches have been tidied away. */
export async function storeHistory(url: string, runs: number): Promise<void> {
  await withClient(url, async (db) => {
    const { rows } = await db.query<{ id: string }>('SELECT id FROM runs');
    const values = [rows[0]?.id, runs, new Date()];
    await Promise.all(COPIES.map((copy) => withClient(url, (own) => copyRows(own, copy, values))));
    for (const statement of ONE_FOR_EACH_RUN) await db.query(statement);
    // As in a database that grew over weeks, and so that Postgres does neither during the measurement.
    await db.query('VACUUM ANALYZE');
    await db.query('CHECKPOINT');
  });
}
