// A user's own scripts, SQL and checks, through the CLI and all four services, on real Livy and Spark.
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '@flintwheel/testing/product';
import { deploy, type Deployment } from './deployment';

const SECRET = 'correct-horse-battery';

let product: Deployment;

// Long enough to build the images.
beforeAll(async () => (product = await deploy({ FLINTWHEEL_SECRET_API_KEY: SECRET })), 1_800_000);
afterAll(() => product?.stop());

function write(folder, files) {
  mkdirSync(join(product.dir, folder));
  for (const [name, text] of Object.entries<string>(files))
    writeFileSync(join(product.dir, folder, name), text);
}

const storedLog = (run, job) =>
  eventually(`the log of ${job}`, async () => {
    const { log } = (await product.cli('logs', run, job, '--json')).json();
    return log && (await product.cli('logs', run, job)).stdout;
  });

it.concurrent(
  'runs a local script with its arguments as typed, then shows the traceback of the next',
  async () => {
    write('my jobs', {
      'greeting.py': 'WORD = "grüß"\n',
      'first.py': `
import json, os, pathlib, sys
from pyspark.sql import SparkSession
import greeting

spark = SparkSession.builder.getOrCreate()
key = spark.conf.get("spark.shop.api.secret")
token = spark.conf.get("spark.flintwheel.token")
print("The key is", key, "and the token", token)

# This process, the kit's launcher and spark-submit.
commands, process = [], pathlib.Path("/proc", str(os.getpid()))
while not commands or "SparkSubmit" not in commands[-1]:
    commands.append((process / "cmdline").read_text())
    process = pathlib.Path("/proc", (process / "stat").read_text().rpartition(")")[2].split()[1])
print("Shown:", len(commands), [text for text in (key, token) if text in "".join(commands)])
seen = {"args": sys.argv[1:], "reversedKey": key[::-1], "word": greeting.WORD, "app": spark.sparkContext.applicationId}
print("Seen:", json.dumps({**seen, "sum": spark.sparkContext.range(5, numSlices=1).sum()}))
`,
      'second.py': `
def load():
    raise ValueError("no rows for " + "NO")

load()
`,
      'shop.yaml': `
name: shop
params:
  date: { type: date }
  country: { values: [DE, NO] }
jobs:
  first:
    file: ./first.py
    pyFiles: [./greeting.py]
    args: [NO, 010, 2026-12-30, 1.10, "{{ country }}", "{{ date }}", "it's $HOME; ok"]
    conf: { spark.shop.api.secret: "{{ secrets.API_KEY }}" }
  second: { file: ./second.py, needs: [first] }
  third: { file: ./second.py, needs: [second] }
`,
    });
    const result = await product.cli(
      'run',
      'my jobs/shop.yaml',
      '-p',
      'date=2026-12-30',
      '-p',
      'country=NO',
      '--wait',
    );
    expect(result.code).toBe(1);
    expect(result.stdout).toMatch(/^third +skipped/m);
    expect(result.stdout).toMatch(/second\.py", line 3, in load\n.*\n +ValueError: no rows for NO/);

    const log = await storedLog('shop', 'first');
    const seen = JSON.parse(/^Seen: (.*)/m.exec(log)[1]);
    expect(seen).toMatchObject({
      args: ['NO', '010', '2026-12-30', '1.10', 'NO', '2026-12-30', "it's $HOME; ok"],
      reversedKey: [...SECRET].reverse().join(''),
      word: 'grüß',
      sum: 10,
    });
    expect(result.stdout).toMatch(new RegExp(`^first +succeeded .* ${seen.app}`, 'm'));
    expect(log).toContain('The key is *** and the token ***\nShown: 3 []\n');
    const status = await product.cli('status', 'shop', '--json');
    expect([log, status.stdout, result.stdout, result.stderr, product.logs()].join()).not.toContain(SECRET);
  },
);

it.concurrent("holds back what reads a SQL job's view while a check on it fails", async () => {
  const table = `stock_${randomBytes(4).toString('hex')}`;
  write('stock', {
    'stock.yaml': `
name: stock
jobs:
  fill:
    sql: CREATE VIEW ${table} AS SELECT id - 1 AS amount FROM range(0, 4, 1, 1)
    checks: [{ table: ${table}, rules: [{ range: amount, min: 0 }] }]
  publish: { needs: [fill], sql: SELECT 1 }
`,
  });
  expect((await product.cli('run', 'stock/stock.yaml', '--wait', '--json')).json()).toMatchObject({
    state: 'blocked',
    jobs: [{ checks: { rules: [{ outcome: 'fail', failed: 1, evaluated: 4 }] } }, { state: 'waiting' }],
  });
});

it.concurrent('stops the process of a cancelled job', async () => {
  const pidFile = `/tmp/flintwheel-slow-${randomBytes(8).toString('hex')}`;
  write('slow', {
    'slow.yaml': `{ name: slow, jobs: { sleep: { file: ./slow.py, args: ["${pidFile}"] } } }`,
    'slow.py':
      'import os, pathlib, sys, time\npathlib.Path(sys.argv[1]).write_text(str(os.getpid()))\ntime.sleep(600)\n',
  });
  const isRunning = () => product.succeedsOnCluster('sh', '-c', 'kill -0 "$(cat "$0")"', pidFile);
  const { id } = (await product.cli('run', 'slow/slow.yaml', '--json')).json();
  await eventually('the script to start', isRunning);

  const result = await product.cli('cancel', id, '--wait', '--json');
  expect(result.code).toBe(0);
  expect(result.json()).toMatchObject({ state: 'cancelled', jobs: [{ state: 'cancelled' }] });
  await eventually('the script to end', async () => !(await isRunning()));
  expect(await product.succeedsOnCluster('rm', pidFile)).toBe(true);
});
