// Signing in through a real OIDC provider, in Chromium.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { ApiClient, finishSignIn, getMe, listTokens, startSignIn } from '@flintwheel/api';
import { freePort } from '@flintwheel/local-stack';
import { startScriptedLivy } from '@flintwheel/testing';
import { eventually, startProduct } from '../harness';
import { button, confirm, openConsole, shows } from './browser';

const providers = [];
afterEach(() => providers.splice(0).forEach((provider) => provider.kill()));

async function start(secret?: string) {
  const port = await freePort();
  const issuer = `http://127.0.0.1:${port}`;
  const product = await startProduct({
    livy: await startScriptedLivy(),
    services: { 'job-scheduler': 1 },
    settings: {
      FLINTWHEEL_OIDC_ISSUER: issuer,
      FLINTWHEEL_OIDC_AUDIENCE: 'flintwheel',
      FLINTWHEEL_OIDC_NAME_CLAIM: 'email',
      FLINTWHEEL_OIDC_OPERATORS: 'on-call',
      ...(secret && { FLINTWHEEL_OIDC_CLIENT_SECRET: secret }),
    },
  });
  const provider = fork(join(__dirname, 'issuer.mjs'), [String(port), product.api.url, secret ?? ''], {
    stdio: 'ignore',
  });
  providers.push(provider);
  await once(provider, 'message');

  async function signIn(login: string, path: string) {
    const page = await openConsole(product, path, { token: null, elsewhere: issuer });
    await page.getByText(`You sign in at 127.0.0.1:${port}`).waitFor();
    expect(await page.getByLabel('Token').count()).toBe(0);
    await button(page, 'Sign in').click();
    await page.locator('[name=login]').fill(login);
    await page.locator('[name=password]').fill('any');
    await button(page, 'Sign-in').click();
    await button(page, 'Continue').click();
    return page;
  }
  return { product, signIn };
}

it("leads back to the view that was asked for, acts in the person's name, and ends at sign-out", async () => {
  const { product, signIn } = await start();
  await product.apply('{name: p, schedule: {cron: "0 0 1 1 *"}, jobs: {a: {file: "hdfs:///a.py"}}}');
  const page = await signIn('on-call', '/pipelines/p/history?from=link');
  await button(page, 'Pause').click();
  expect(page.url()).toBe(`${product.api.url}/pipelines/p/history?from=link`);
  await confirm(page, 'Pause', 'new runs by its schedule');
  await page.getByRole('row', { name: 'on-call@example.com paused the pipeline' }).waitFor();

  const own = new ApiClient(
    product.api.url,
    await page.evaluate(`sessionStorage.getItem('flintwheel.token')`),
  );
  expect(await own.call(getMe, {})).toEqual({ name: 'on-call@example.com', role: 'operator' });
  const [{ createdBy, createdAt, expiresAt }] = (await product.api.call(listTokens, {})).items;
  expect([createdBy, Date.parse(expiresAt) - Date.parse(createdAt)]).toEqual([
    'on-call@example.com',
    12 * 3_600_000,
  ]);
  await button(page, 'Sign out').click();
  await eventually('the token to end', () =>
    own.call(getMe, {}).then(
      () => false,
      ({ problem }) => problem.status === 401,
    ),
  );

  await button(page, 'Use a token instead').click();
  await page.getByLabel('Token').fill(product.settings.FLINTWHEEL_TOKEN);
  await button(page, 'Sign in').click();
  await shows(page, 'paused the pipeline');
});

it('lets nobody in who has no role, or whose code is not that of their own sign-in', async () => {
  const { product, signIn } = await start('a-client-secret');
  const page = await signIn('stranger', '/');
  await page.getByRole('alert').getByText('stranger@example.com has no role').waitFor();

  const { url, secrets } = await product.api.call(startSignIn, { body: { origin: product.api.url } });
  const returning = page.waitForRequest((request) => request.url().includes('/signed-in?'));
  await page.goto(url);
  const back = (await returning).url();
  for (const wrong of [{ state: 'another' }, { verifier: 'x'.repeat(43) }]) {
    const body = { url: back, secrets: { ...secrets, ...wrong } };
    await expect(product.api.call(finishSignIn, { body })).rejects.toThrow('The issuer did not sign you in');
  }
  expect((await product.api.call(listTokens, {})).items).toEqual([]);
});
