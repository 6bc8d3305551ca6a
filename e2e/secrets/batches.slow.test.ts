// A job with secrets, on a Livy that logs as it does by default, and with executors in processes of their own.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { startLivy } from '@flintwheel/local-stack';
import { ensureBuilt } from '@flintwheel/testing/product';
import { eventually, pipeline, startWorld } from '../harness/world';

const SECRET = 'correct-horse-battery';

// log4j prefers this file to the stack's own, which keeps Livy quiet.
const LOG_AT_INFO = `<?xml version="1.0"?><!DOCTYPE log4j:configuration SYSTEM "log4j.dtd">
<log4j:configuration xmlns:log4j="http://jakarta.apache.org/log4j/">
  <appender name="out" class="org.apache.log4j.ConsoleAppender"><layout class="org.apache.log4j.SimpleLayout"/></appender>
  <root><priority value="info"/><appender-ref ref="out"/></root>
</log4j:configuration>`;

const SCRIPT = `
import json, os, pathlib, sys, time
from pyspark import SparkContext, SparkFiles

context = SparkContext()
print(context.applicationId, flush=True)
in_task = lambda _: [os.environ["SHOP_KEY"], open(SparkFiles.get("site.txt")).read()]
seen = {
    "token": context.getConf().get("spark.flintwheel.token"),
    "conf": context.getConf().get("spark.shop.key"),
    "hadoop": context._jsc.hadoopConfiguration().get("fs.shop.key"),
    "task": context.range(1, numSlices=1).map(in_task).first(),
}
folder = pathlib.Path(sys.argv[1])
(folder / "seen.json").write_text(json.dumps(seen))
while not (folder / "go").exists():
    time.sleep(0.1)
`;

const dir = mkdtempSync(join(tmpdir(), 'flintwheel-test-'));
let livy;

function write(name: string, text: string): string {
  mkdirSync(dirname(join(dir, name)), { recursive: true });
  writeFileSync(join(dir, name), text);
  return join(dir, name);
}

function commandLinesUnder(parent: number): string[] {
  const rows = execFileSync('ps', ['-eo', 'pid=,ppid='], { encoding: 'utf8' }).trim().split('\n');
  const pairs = rows.map((row) => row.trim().split(/ +/).map(Number));
  const under = (pid) => pairs.filter(([, of]) => of === pid).flatMap(([child]) => [child, ...under(child)]);
  const files = under(parent).map((pid) => `/proc/${pid}/cmdline`);
  return files.filter(existsSync).map((file) => readFileSync(file, 'utf8'));
}

beforeAll(async () => {
  await ensureBuilt([], { jobKit: true });
  write('livy/conf/log4j.xml', LOG_AT_INFO);
  mkdirSync(join(dir, 'events'));
  const conf = {
    'livy.file.local-dir-whitelist': join(dir, 'jobs'),
    'spark.files': write('site.txt', 'from the cluster'),
    'spark.redaction.regex': 'site.pin',
    'spark.site.pin': 'sotto-voce',
    'spark.eventLog.enabled': true,
    'spark.eventLog.dir': join(dir, 'events'),
  };
  livy = await startLivy({ dir, master: 'local-cluster[1,1,1024]', conf });
});

afterAll(async () => {
  await livy?.stop();
  rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
});

test("a job has its secrets and its cluster's files, and no command line, reply or log shows a secret", async () => {
  const world = await startWorld({
    kit: true,
    settings: { LIVY_URL: livy.url, FLINTWHEEL_SECRET_KEY: SECRET },
  });
  const keys = ['spark.shop.key', 'spark.executorEnv.SHOP_KEY', 'spark.hadoop.fs.shop.key'];
  const conf = Object.fromEntries(keys.map((key) => [key, '{{ secrets.KEY }}']));
  await world.apply(pipeline('p', { a: { file: write('jobs/a.py', SCRIPT), args: [dir], conf } }));
  const { id } = await world.run('p');
  const { token, ...seen } = await eventually(
    'the job to run',
    () => JSON.parse(readFileSync(join(dir, 'seen.json'), 'utf8')),
    400_000,
  );
  expect(seen).toEqual({ conf: SECRET, hadoop: SECRET, task: [SECRET, 'from the cluster'] });

  const commands = commandLinesUnder(livy.pid).join('\n');
  const paths = ['batches', 'batches/0', 'batches/0/log?size=-1'];
  const replies = await Promise.all(paths.map(async (path) => (await fetch(`${livy.url}/${path}`)).text()));
  write('go', '');
  const { appId } = (await world.until(id, 'succeeded')).jobs[0].attempts[0];
  const log = readFileSync(livy.logFile, 'utf8');
  const events = readFileSync(join(dir, 'events', appId), 'utf8');

  for (const program of ['SparkSubmit', '_flintwheel_script.py', 'CoarseGrainedExecutorBackend'])
    expect(commands).toContain(program);
  expect(log).toContain('spark.flintwheel.ticket');
  expect(replies.at(-1)).toContain(appId);
  expect(events).toContain('"spark.site.pin":"*********(redacted)"');
  const places = Object.entries({ commands, replies: replies.join(), log, events });
  const hidden = [SECRET, ...token.split('.')];
  expect(
    places.filter(([, text]) => hidden.some((value) => text.includes(value))).map(([name]) => name),
  ).toEqual([]);
}, 600_000);

test('Livy still refuses a file outside the folders that it allows', async () => {
  const world = await startWorld({ kit: true, settings: { LIVY_URL: livy.url } });
  await world.apply(pipeline('p', { a: { file: write('elsewhere/a.py', SCRIPT) } }));
  const { reason } = await world.until((await world.run('p')).id, 'failed');
  expect(reason).toMatch(/elsewhere\/a\.py.*cannot be added/);
});
