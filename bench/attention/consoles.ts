/** Asks what a console that is open on its first page asks, as often. */
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Product } from '@flintwheel/testing/product';

/** The page's, the sidebar's and the session's. A real tab shares some of these answers, and so asks less. */
const POLLS: [path: string, everyMs: number][] = [
  ['/v1/attention', 5000],
  ['/v1/system', 5000],
  ['/v1/attention', 10_000],
  ['/v1/system', 10_000],
  ['/v1/me', 20_000],
];

/** The reply is read and not parsed, as this process also times the hops. */
export async function get({ settings }: Product, path: string): Promise<void> {
  const headers = { authorization: `Bearer ${settings.FLINTWHEEL_TOKEN}` };
  const reply = await fetch(settings.FLINTWHEEL_URL + path, { headers });
  await reply.arrayBuffer();
  if (!reply.ok) throw new Error(`${path} answered ${reply.status}.`);
}

/** The consoles were opened at evenly spread times. */
export async function withConsoles<Result>(
  product: Product,
  count: number,
  work: () => Promise<Result>,
): Promise<Result> {
  const closed = new AbortController();
  setMaxListeners(count * POLLS.length, closed.signal);
  const isOpenAfter = (ms: number) => sleep(ms, true, { signal: closed.signal }).catch(() => false);
  async function poll(path: string, everyMs: number, firstMs: number): Promise<void> {
    for (let ms = firstMs; await isOpenAfter(ms); ms = everyMs) await get(product, path);
  }
  const polls = POLLS.flatMap(([path, everyMs], kind) =>
    Array.from({ length: count }, (_, tab) =>
      poll(path, everyMs, ((tab + kind / POLLS.length) * everyMs) / count),
    ),
  );
  const [result] = await Promise.all([work().finally(() => closed.abort()), ...polls]);
  return result;
}
