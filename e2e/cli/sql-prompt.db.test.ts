// What the prompt refuses before anything reaches Spark.
import { startScriptedLivy } from '@flintwheel/testing';
import { runCli, startProduct } from '../harness';

let livy, product;

beforeAll(async () => {
  livy = await startScriptedLivy();
  product = await startProduct({ services: { 'heartbeat-keeper': 1 }, livy, kit: false });
});
afterAll(() => livy.close());

const sql = (stdin, ...args) => runCli(['sql', ...args], { cwd: product.dir, env: product.settings, stdin });

test.each([
  [Buffer.from("SELECT 1;\nSELECT 'André'", 'latin1'), 'Line 2 of the SQL is not in UTF-8'],
  [Buffer.from('\uFEFFSELECT 1', 'utf16le'), 'Line 1 of the SQL is not in UTF-8'],
  ['SELECT 1;\nSELECT\u00A02', 'Line 2 of the SQL holds a no-break space'],
  ["SELECT 1;\nSELECT '${dt}'", 'write :dt'],
])('runs nothing of piped text that Spark would misread: %#', async (script, message) => {
  const { code, stdout, stderr } = await sql(script);
  expect([code, stdout, stderr]).toEqual([2, '', expect.stringContaining(message)]);
});

test('refuses an argument that was not in UTF-8', async () => {
  const results = await Promise.all([
    sql('', '-e', "SELECT 'Andr\uFFFD'"),
    sql('SELECT :who', '-p', 'who=Andr\uFFFD'),
  ]);
  for (const { code, stderr } of results)
    expect([code, stderr]).toEqual([2, expect.stringContaining('UTF-8')]);
});
