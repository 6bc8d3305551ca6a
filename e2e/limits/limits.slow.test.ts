// Each limit that needs no server, in a process of its own with a cap on memory and on time.
import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { ALL_LIMITS } from './all';
import type { Trial } from './limit';

/** What the scheduler gives the process that reads for it. */
const HEAP_MIB = 1024;
const TIME_CAP_MS = 180_000;
/** For eight times the input. Quadratic growth would give 64. */
const GREATEST_GROWTH = 20;
const NOISE = { cpuMs: 500, peakMb: 64 };

let folder: string;
const figures: string[] = [];

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'flintwheel-limits-'));
  const outfile = join(folder, 'probe.cjs');
  await build({
    entryPoints: [join(__dirname, 'probe.ts')],
    outfile,
    bundle: true,
    platform: 'node',
    external: ['pg-native'],
  });
});
afterAll(async () => {
  await rm(folder, { recursive: true });
  process.stdout.write(`At an eighth of the limit, and at the limit:\n${figures.join('\n')}\n`);
});

test.each(ALL_LIMITS)('$name', async ({ name, refusal, alwaysRefused }) => {
  const probe = [`--max-old-space-size=${HEAP_MIB}`, join(folder, 'probe.cjs'), name];
  const { stdout } = await promisify(execFile)(process.execPath, probe, { timeout: TIME_CAP_MS });
  const [eighth, below, past = below]: Trial[] = JSON.parse(stdout);
  figures.push(
    `${name}: ${[eighth, below].map(({ cpuMs, peakMb }) => `${cpuMs} ms, ${peakMb} MB`).join('; ')}`,
  );

  if (!alwaysRefused) expect([eighth.error, below.error]).toEqual([undefined, undefined]);
  expect(past.error).toMatch(refusal);
  for (const [measure, noise] of Object.entries(NOISE))
    expect(below[measure]).toBeLessThan(GREATEST_GROWTH * eighth[measure] + noise);
});
