import { type Endpoint, getGrid, getSystem, listActivity, listAttention, listQuality } from '@flintwheel/api';
import { createDatabase } from '@flintwheel/database';
import { startScriptedLivy } from '@flintwheel/testing';
import { launchBrowser } from '@flintwheel/testing/browser';
import { type Product, startProduct } from '@flintwheel/testing/product';
import type { Browser, Page } from 'playwright-core';
import type { Bench, BenchContext, Figure } from '../bench';
import { median, sampleMs } from '../measure';
import { COUNTRIES, FLEET, writeHistory } from './history';

const MAX_RATIO = 2;
const SMALL = { name: 'small', days: 30, countries: 5 };
const LARGE = { name: 'large', days: 365, countries: 50 };
type Size = typeof SMALL;

const pathOf = ({ name, days }: Size) => `/pipelines/${name}?times=${days}`;

/** Runs in the page. Gives the page's clock after the first frame that has the newest cell in it. */
const untilPainted = ({ days }: Size) => `new Promise((resolve) => {
  const look = () => document.getElementById('cell-${days - 1}-0')
    ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look);
  requestAnimationFrame(look);
})`;

async function checkGrid(page: Page, { days, countries }: Size): Promise<void> {
  const amounts = (await page.locator('.tally').innerText()).match(/[\d,]+/g) ?? [];
  const [none = NaN, ...others] = amounts.map((amount) => Number(amount.replaceAll(',', ''))).reverse();
  const shown = others.reduce((sum, amount) => sum + amount, 0);
  if (none !== 0 || shown !== days * countries)
    throw new Error(`The grid has ${shown} partitions of ${days * countries}.`);
}

/** A new browser profile, with nothing cached; then, with the console open, a grid that it has not seen. */
async function load(browser: Browser, product: Product, size: Size): Promise<{ cold: number; warm: number }> {
  const { FLINTWHEEL_URL: url, FLINTWHEEL_TOKEN: token } = product.settings;
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  try {
    await page.goto(`${url}${pathOf(size)}#token=${token}`, { waitUntil: 'commit' });
    const cold = await page.evaluate<number>(untilPainted(size));
    await checkGrid(page, size);

    await page.goto(`${url}/sessions`);
    await page.getByText('No session is live').waitFor();
    const warm = await page.evaluate<number>(`{
      const start = performance.now();
      history.pushState(null, '', '${pathOf(size)}');
      dispatchEvent(new PopStateEvent('popstate'));
      ${untilPainted(size)}.then((end) => end - start);
    }`);
    await checkGrid(page, size);
    return { cold, warm };
  } finally {
    await page.close();
  }
}

async function measureGrids(product: Product, rounds: number): Promise<Figure[]> {
  const browser = await launchBrowser();
  const pairs: Record<'small' | 'large', Awaited<ReturnType<typeof load>>>[] = [];
  try {
    // In turns, so that a busy moment falls on both. The first pair warms the service up.
    while (pairs.length <= rounds)
      pairs.push({ small: await load(browser, product, SMALL), large: await load(browser, product, LARGE) });
  } finally {
    await browser.close();
  }
  return (['cold', 'warm'] as const).map((kind) => {
    const [small = NaN, large = NaN] = (['small', 'large'] as const).map((size) =>
      median(pairs.slice(1).map((pair) => pair[size][kind])),
    );
    return {
      name: `365 days by 50 countries, ${kind === 'cold' ? 'from a link' : 'from another page'}`,
      value: large,
      unit: 'ms',
      beside: { name: '30 by 5', value: small },
      target: { text: `at most ${MAX_RATIO} times`, met: large <= MAX_RATIO * small },
    };
  });
}

async function run({ quick, progress }: BenchContext): Promise<Figure[]> {
  const product = await startProduct({
    livy: await startScriptedLivy(),
    services: { 'job-scheduler': 1 },
    settings: { FLINTWHEEL_POLL_INTERVAL: 'off' },
  });
  const db = createDatabase(product.settings.DATABASE_URL);
  try {
    const pipelines = quick ? FLEET.slice(0, 5) : FLEET;
    const firstPageMs = async () =>
      median(
        await sampleMs({ rounds: 50, warmUp: 50 }, () => product.api.call(listAttention, { query: {} })),
      );
    await writeHistory(product.api, db, {
      pipelines: [{ name: 'first' }],
      countries: COUNTRIES.slice(0, 5),
      days: 10,
      failsEvery: 10,
    });
    const withLittleHistory = await firstPageMs();
    progress(`writing the history of ${pipelines.length} pipelines`);
    await writeHistory(product.api, db, {
      pipelines,
      countries: COUNTRIES.slice(0, 5),
      days: 100,
      failsEvery: 500,
    });
    for (const { name, days, countries } of [SMALL, LARGE])
      await writeHistory(product.api, db, {
        pipelines: [{ name }],
        countries: COUNTRIES.slice(0, countries),
        days,
        failsEvery: 100,
      });

    progress('loading the grids');
    const rounds = quick ? 2 : 7;
    const figures = await measureGrids(product, rounds);
    const requests: [string, Endpoint, object][] = [
      ['the list of pipelines', listActivity, {}],
      ['the list of verdicts', listQuality, {}],
      ['the system', getSystem, {}],
      ['the large grid', getGrid, { params: { name: LARGE.name }, query: { times: LARGE.days } }],
    ];
    const jobs = (await db.job.count()).toLocaleString('en-US');
    figures.push({
      name: `API, with ${jobs} finished jobs: what needs attention`,
      value: await firstPageMs(),
      unit: 'ms',
      beside: { name: 'with 50 runs', value: withLittleHistory },
    });
    for (const [what, endpoint, request] of requests) {
      const samples = await sampleMs({ rounds, warmUp: 1 }, () =>
        product.api.call(endpoint, request as never),
      );
      figures.push({ name: `API, with ${jobs} finished jobs: ${what}`, value: median(samples), unit: 'ms' });
    }
    return figures;
  } finally {
    await db.$disconnect();
    await product.close();
  }
}

export default {
  title: "the console's grid in Chromium, beside 500 pipelines",
  needs: 'db',
  run,
} satisfies Bench;
