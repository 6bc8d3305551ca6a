import { Client } from 'pg';

/**
 * What a backup would hold: every row of every table, as a line of text. It needs no `pg_dump`, since
 * the tests' Postgres may be a container's, whose programs this machine lacks.
 */
export async function storedText(connectionString: string): Promise<string> {
  const client = new Client({ connectionString, types: { getTypeParser: () => String } });
  const rowsOf = async (text: string) => (await client.query({ text, rowMode: 'array' })).rows;
  await client.connect();
  try {
    const lines: string[] = [];
    const tables = await rowsOf('SELECT relid::regclass FROM pg_stat_user_tables');
    for (const [table] of tables)
      for (const row of await rowsOf(`SELECT * FROM ${table}`)) lines.push(row.join('\t'));
    return lines.join('\n');
  } finally {
    await client.end();
  }
}
