// Batch jobs on a Livy that has no locale, no impersonation, and a master that is not YARN.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { eventually, startProduct } from '../harness';
import { livy, product } from './rig';

let withoutKit;
/** Stands for the cluster's storage. */
const storage = createServer(({ url }, response) => createReadStream(join(product.dir, url)).pipe(response));
const stored = (name) => `http://127.0.0.1:${storage.address().port}/${name}`;

beforeAll(async () => {
  await once(storage.listen(0, '127.0.0.1'), 'listening');
  withoutKit = await startProduct({ kit: false, settings: { LIVY_URL: livy.url } });
  tool('javac', '-J-XX:TieredStopAtLevel=1', '-d', '.', join(__dirname, 'Noisy.java'));
  tool('jar', 'cfe', 'noisy.jar', 'Noisy', 'Noisy.class');
});
afterAll(() => void storage.close().closeAllConnections());

const tool = (name, ...args) => execFileSync(name, args, { cwd: product.dir });

async function run(name, job, files = {}, on = product) {
  await on.apply(JSON.stringify({ name, jobs: { only: job } }), files);
  return on.waitForRun((await on.run(name)).id);
}

const logOf = (name, on = product) =>
  eventually(`the log of ${name}`, async () => (await on.cli('logs', name, 'only', '--json')).json().log);

const NOISY_SCRIPT = `
import os, subprocess
subprocess.run(["printf", "Andr\\\\351\\\\n"])
os.write(2, b"Andr\\xe9\\n")
print("Gr\\u00fc\\u00df")
for line in range(100):
    print("%4000d" % line)
print("The end")
`;

describe('output that Livy cannot read', () => {
  async function expectWholeLog(name, { state }, badLines) {
    expect(state).toBe('succeeded');
    const log = await logOf(name);
    expect(log.match(/^Andr\?$/gm)).toHaveLength(badLines);
    expect(log).toMatch(/ 99\nThe end$/m);
  }

  it('does not hang a script', async () => {
    await expectWholeLog(
      'script',
      await run('script', { file: './noisy.py' }, { 'noisy.py': NOISY_SCRIPT }),
      2,
    );
  });

  it('does not hang a JVM job', async () => {
    await expectWholeLog('jvm', await run('jvm', { file: './noisy.jar' }), 3);
  });
});

const FINDING_SCRIPT = `
import sys
from pyspark import SparkContext, SparkFiles

def read(name):
    import renamed, zipped
    with open(SparkFiles.get(name)) as file:
        return file.read() + renamed.MARK + zipped.MARK

context = SparkContext()
names = sys.argv[1:]
print("Found", [read(name) for name in names], context.parallelize(names, 1).map(read).collect())
print("Cores", context.getConf().get("spark.cores.max"))
print("Jar", context._jvm.Class.forName("Noisy", False, context._jvm.Thread.currentThread().getContextClassLoader()))
`;

describe("a job's files", () => {
  beforeAll(async () => {
    const modules = { 'renamed.py': 'MARK = "!"', 'v2.py': 'MARK = "!"', 'zipped.py': 'MARK = "."' };
    await product.write({ 'find.py': FINDING_SCRIPT, 'a.txt': 'packed', 'b.txt': 'loose', ...modules });
    tool('tar', 'czf', 'extra.tar.gz', 'a.txt');
    tool('jar', 'cfM', 'modules.zip', 'zipped.py');
  });

  it('are unpacked, and found under their aliases', async () => {
    const { state } = await run('aliases', {
      file: './find.py',
      args: ['extra/a.txt', 'c.txt'],
      archives: ['./extra.tar.gz#extra'],
      files: ['./b.txt#c.txt'],
      pyFiles: ['./v2.py#renamed.py', './modules.zip#other.zip'],
      jars: ['./noisy.jar#other.jar'],
      ...{ numExecutors: 3, executorCores: 2, driverCores: 1, queue: 'etl' },
    });
    const log = await logOf('aliases');
    expect(log).toContain("Found ['packed!.', 'loose!.'] ['packed!.', 'loose!.']\nCores 6\nJar class Noisy");
    expect(state).toBe('succeeded');
  });

  it('are unpacked without the kit', async () => {
    const job = {
      file: stored('find.py'),
      args: ['extra/a.txt'],
      archives: [stored('extra.tar.gz#extra')],
      pyFiles: [stored('renamed.py'), stored('modules.zip')],
      jars: [stored('noisy.jar')],
    };
    await run('bare', job, {}, withoutKit);
    expect(await logOf('bare', withoutKit)).toContain("Found ['packed!.'] ['packed!.']");
  });
});

describe.each([
  ['with the kit', () => product],
  ['without the kit', () => withoutKit],
])('%s, Livy is not sent a job', (_, on) => {
  it.each([
    ['user', { proxyUser: 'ada' }, /not as ada\. Set livy\.impersonation\.enabled=true/],
    ['args', { args: ['Zürich'] }, /of args that are not ASCII.*UTF-8 locale/],
    ['conf', { conf: { 'spark.shop': 'Zürich' } }, /of conf spark\.shop that are not ASCII/],
    ['alias', { files: ['local:/b.txt#c.txt'] }, /ignore the alias of local:\/b\.txt#c\.txt/],
  ])('whose %s it would change', async (name, fields, reason) => {
    await product.write({ 'mark.py': `open(${JSON.stringify(join(product.dir, 'ran'))}, "w")` });
    const { jobs } = await run(`changed-${name}`, { file: stored('mark.py'), ...fields }, {}, on());
    expect(jobs[0]).toMatchObject({ state: 'failed', reason: expect.stringMatching(reason) });
    expect(existsSync(join(product.dir, 'ran'))).toBe(false);
  });
});

it('starts no context for a proxyUser that Livy would ignore', async () => {
  const { jobs } = await run('as-ada', { sql: 'SELECT 1', proxyUser: 'ada' });
  expect(jobs[0]).toMatchObject({
    state: 'failed',
    reason: expect.stringContaining('livy.impersonation.enabled'),
  });
});

/** Its first attempt kills its driver once one of two tasks has committed. */
const KILLED_SCRIPT = `
import glob, os, sys, threading, time
from pyspark.sql import SparkSession

table = sys.argv[1]
is_first = not os.path.exists(table)

def kill_driver():
    while not glob.glob(table + "/_temporary/*/task_*"):
        time.sleep(0.05)
    os.kill(os.getppid(), 9)

spark = SparkSession.builder.config("spark.sql.catalogImplementation", "in-memory").getOrCreate()
if is_first:
    threading.Thread(target=kill_driver, daemon=True).start()
wait = "reflect('java.lang.Thread', 'sleep', id * %d)" % (600000 if is_first else 0)
spark.range(0, 2, 1, 2).selectExpr("replace(concat(id, %s), 'null', '')" % wait).write.mode("append").text(table)
`;

it('without the kit, commits none of the rows that a killed attempt left behind', async () => {
  await product.write({ 'killed.py': KILLED_SCRIPT });
  const table = join(product.dir, 'table');
  const job = { file: stored('killed.py'), args: [table], retries: 1, retryDelay: '0s' };
  const { jobs } = await run('killed', job, {}, withoutKit);
  expect(jobs[0].attempts.map(({ state }) => state)).toEqual(['failed', 'succeeded']);
  const parts = readdirSync(table).filter((name) => name.startsWith('part-'));
  expect(parts.map((name) => readFileSync(join(table, name), 'utf8')).sort()).toEqual(['0\n', '1\n']);
});
