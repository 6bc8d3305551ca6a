// A tab on the console. Whatever it must never do is noted, and fails the test at its end.
import { launchBrowser } from '@flintwheel/testing/browser';
import type { Product } from '@flintwheel/testing/product';
import type { Browser, BrowserContext, BrowserContextOptions, Page } from 'playwright-core';

const PATIENCE_MS = 60_000;

let browser: Promise<Browser>;
const contexts: BrowserContext[] = [];

/** Breaches of the policy, errors of the script, and requests to anywhere else. */
export const mishaps: string[] = [];

beforeAll(() => {
  // It starts beside the services.
  browser = launchBrowser();
  browser.catch(() => undefined);
});
afterEach(async () => {
  await Promise.all(contexts.splice(0).map((context) => context.close()));
  expect(mishaps.splice(0)).toEqual([]);
});
afterAll(async () => (await browser).close());

interface TabOptions extends BrowserContextOptions {
  /** Null for a link without one. */
  token?: string | null;
  /** Where else the tab may go. */
  elsewhere?: string;
}

export async function openConsole(
  { settings }: Product,
  path: string,
  options: TabOptions = {},
): Promise<Page> {
  const { FLINTWHEEL_URL: baseURL, FLINTWHEEL_TOKEN } = settings;
  const { token = FLINTWHEEL_TOKEN, elsewhere = baseURL, ...rest } = options;
  const context = await (
    await browser
  ).newContext({ baseURL, viewport: { width: 1280, height: 800 }, ...rest });
  contexts.push(context);
  context.setDefaultTimeout(PATIENCE_MS);
  await context.exposeFunction('noteViolation', (text: string) => mishaps.push(text));
  await context.addInitScript(
    `addEventListener('securitypolicyviolation', (event) => noteViolation('violation of ' + event.violatedDirective))`,
  );
  context.on('weberror', (error) => mishaps.push(String(error.error())));
  context.on(
    'request',
    (request) => [baseURL, elsewhere].includes(new URL(request.url()).origin) || mishaps.push(request.url()),
  );
  const page = await context.newPage();
  await page.goto(token === null ? path : `${path}#token=${encodeURIComponent(token)}`);
  return page;
}

/** As the browser's history does it, which costs no new start of the page. */
export const goTo = (page: Page, path: string): Promise<void> =>
  page.evaluate(
    `history.pushState(null, '', ${JSON.stringify(path)}); void dispatchEvent(new PopStateEvent('popstate'))`,
  );

export const runIdOf = (page: Page): string => new URL(page.url()).pathname.replace('/runs/', '');

export const button = (within: Pick<Page, 'getByRole'>, name: string) =>
  within.getByRole('button', { name, exact: true });

/** Waits until the open dialog says all of these, agrees to it, and waits for its end. */
export async function confirm(page: Page, verb: string, ...says: (string | RegExp)[]): Promise<void> {
  const dialog = page.getByRole('dialog');
  for (const text of says) await dialog.filter({ hasText: text }).waitFor();
  await button(dialog, verb).click();
  await dialog.waitFor({ state: 'detached' });
}

/** Loses the reply to the next action after `passed` others, once the service has carried it out. */
export async function loseNextReply(page: Page, passed = 0): Promise<void> {
  let seen = 0;
  await page.route('/v1/**', async (route) => {
    if (!route.request().headers()['idempotency-key'] || seen++ !== passed) return route.fallback();
    await route.fetch();
    await route.abort();
  });
}

/** As `confirm`, but the first press gets no reply, and the second is a double click. */
export async function confirmTwice(page: Page, verb: string, ...says: (string | RegExp)[]): Promise<void> {
  const dialog = page.getByRole('dialog');
  for (const text of says) await dialog.filter({ hasText: text }).waitFor();
  await loseNextReply(page);
  await button(dialog, verb).click();
  await dialog.getByRole('alert').getByText('may or may not have been done').waitFor();
  await dialog.locator('button.primary').evaluate((element) => [element.click(), element.click()]);
  await dialog.waitFor({ state: 'detached' });
}

/** Waits until the page shows this, has nothing left to load, and shows no error. */
export async function shows(page: Page, text: string | RegExp): Promise<void> {
  await page.getByRole('main').filter({ hasText: text }).waitFor();
  await page.locator('.loading').first().waitFor({ state: 'detached' });
  expect(await page.getByRole('alert').allInnerTexts()).toEqual([]);
}
