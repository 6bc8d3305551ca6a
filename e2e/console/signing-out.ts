import { eventually } from '@flintwheel/testing/product';
import type { Page } from 'playwright-core';
import { button, openConsole } from './browser';
import type { Scene } from './scene';

const isSignedOut = (page: Page) =>
  eventually(
    'the form to sign in',
    () => page.evaluate(`document.querySelector('input[type=password]') !== null`),
    60_000,
  );

/** Chromium caches no page that says `no-store`. Not every browser goes by that, and a proxy may drop it. */
async function reloadAsCacheable(page: Page): Promise<void> {
  await page.route(
    '/pipelines',
    async (route) => {
      const response = await route.fetch();
      await route.fulfill({ response, headers: { ...response.headers(), 'cache-control': 'no-cache' } });
    },
    { times: 1 },
  );
  await page.reload();
}

export function testSigningOut(scene: () => Scene): void {
  it.each([
    ['is loaded anew', false],
    ['comes from the back/forward cache', true],
  ])('holds for a tab that was away meanwhile, and %s', async (_, isCached) => {
    const { product } = scene();
    const away = await openConsole(product, '/pipelines');
    if (isCached) await reloadAsCacheable(away);
    await button(away, 'Sign out').waitFor();
    const staying = await away.context().newPage();
    await staying.goto('/pipelines');
    await button(staying, 'Sign out').waitFor();

    await away.evaluate('window.wasKept = true');
    await away.goto('/healthz');
    await button(staying, 'Sign out').click();
    await isSignedOut(staying);
    await away.evaluate('history.back()');
    await isSignedOut(away);
    expect(await away.evaluate('Boolean(window.wasKept)')).toBe(isCached);

    // It asks the other tabs for a token.
    await staying.reload();
    await isSignedOut(staying);
    for (const page of [away, staying])
      expect(await page.evaluate('JSON.stringify([localStorage, sessionStorage])')).not.toContain(
        product.settings.FLINTWHEEL_TOKEN,
      );
  });
}
