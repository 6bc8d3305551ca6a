// A process that tries the limit named by its argument: at an eighth, just below, and just past it.
import { readFileSync } from 'node:fs';
import { ALL_LIMITS } from './all';
import type { Trial } from './limit';

/** Not `maxRSS`, which begins at the size of the process that started this one. */
const peakKb = () => Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]);

async function probe(name: string): Promise<Trial[]> {
  const { most, slack, prepare, alwaysRefused } = ALL_LIMITS.find((limit) => limit.name === name);
  const idleKb = peakKb();
  const trials: Trial[] = [];
  const below = most - (slack ?? 0);
  for (const size of [Math.ceil(below / 8), below, ...(alwaysRefused ? [] : [most + (slack ?? 1)])]) {
    const work = prepare(size);
    const before = process.cpuUsage();
    const error = await Promise.resolve()
      .then(work)
      .then(
        () => undefined,
        ({ message }) => String(message).slice(0, 500),
      );
    const { user, system } = process.cpuUsage(before);
    const peakMb = Math.round((peakKb() - idleKb) / 1000);
    trials.push({ size, cpuMs: Math.round((user + system) / 1000), peakMb, error });
  }
  return trials;
}

void probe(process.argv[2]).then((trials) => console.log(JSON.stringify(trials)));
