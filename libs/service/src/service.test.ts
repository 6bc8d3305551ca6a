import { setImmediate as nextTurn } from 'node:timers/promises';
import express from 'express';
import { z } from 'zod';
import { loadEnvironment } from './environment';
import { createLogger } from './logger';
import { route } from './route';
import { createRuntime } from './runtime';
import { Secrets } from './secrets';
import { startService } from './service';
import { durationSetting } from './settings';

const environment = {
  FLINTWHEEL_TOKEN: 't',
  FLINTWHEEL_HOST: '127.0.0.1',
  PORT: '0',
  FLINTWHEEL_LOG_LEVEL: 'silent',
};

describe('a service', () => {
  it('names every wrong setting, and repeats no value', async () => {
    const definition = {
      name: 'job-scheduler',
      settings: { WAIT: durationSetting('1s'), URL: z.url() },
      start() {},
    };
    const error = await startService(definition, { PORT: 'hunter2', WAIT: '5 min' }).catch(
      (refusal) => refusal,
    );
    expect(error.problems.map((problem) => problem.split(' ')[0])).toEqual([
      'PORT',
      'FLINTWHEEL_TOKEN',
      'WAIT',
      'URL',
    ]);
    expect(error.message).not.toContain('hunter2');
  });

  it('takes a port that is in use for a wrong setting', async () => {
    const definition = { name: 'job-scheduler', settings: {}, start() {} };
    const { url, stop } = await startService(definition, environment);
    const second = startService(definition, { ...environment, PORT: new URL(url).port });
    await expect(second.finally(stop)).rejects.toMatchObject({
      problems: [expect.stringMatching(/^PORT \d+ is taken/)],
    });
  });

  it('lets no changing route past its authenticator that has no role', async () => {
    const endpoint = { method: 'post', path: '/a', summary: '', response: z.object({}) };
    expect(() => route(express.Router(), endpoint, async () => ({}))).toThrow(
      'its role would not be checked',
    );
    const start = ({ api }) => api.post('/a', (_request, response) => response.json({}));
    const { url, stop } = await startService({ name: 'job-scheduler', settings: {}, start }, environment);
    const reply = await fetch(`${url}/a`, { method: 'POST', headers: { Authorization: 'Bearer t' } }).finally(
      stop,
    );
    expect(reply.status).toBe(404);
  });

  it('refuses a body of too many values, and does not count those in text', async () => {
    const endpoint = { method: 'post', path: '/a', summary: '', body: z.object({}), response: z.object({}) };
    const start = ({ api }) => route(api, endpoint, async () => ({}));
    const { url, stop } = await startService({ name: 'job-scheduler', settings: {}, start }, environment);
    const post = async (a) =>
      (
        await fetch(`${url}/a`, {
          method: 'POST',
          headers: { Authorization: 'Bearer t' },
          body: JSON.stringify({ a }),
        })
      ).status;
    const statuses = Promise.all([post(Array(200_000).fill(0)), post('",'.repeat(500_000))]);
    expect(await statuses.finally(stop)).toEqual([413, 200]);
  });

  it('is ready only with its vital dependencies, and hides unexpected errors', async () => {
    let dependencies;
    const { url, stop } = await startService(
      {
        name: 'job-scheduler',
        settings: {},
        start({ health, api }) {
          dependencies = [health.dependency('Postgres', { vital: true }), health.dependency('Kafka')];
          api.get('/broken', () => Promise.reject(new Error('hunter2')));
        },
      },
      environment,
    );
    const readiness = async () =>
      fetch(`${url}/readyz`).then(async (reply) => [reply.status, (await reply.json()).status]);
    try {
      expect(await readiness()).toEqual([503, 'unavailable']);
      dependencies[0].up();
      dependencies[1].down(new Error('refused'));
      expect(await readiness()).toEqual([200, 'degraded']);
      expect((await fetch(`${url}/broken`, { headers: { Authorization: 'Bearer wrong' } })).status).toBe(401);
      const broken = await fetch(`${url}/broken`, { headers: { Authorization: 'Bearer t' } });
      expect([broken.status, (await broken.text()).includes('hunter2')]).toEqual([500, false]);
    } finally {
      await stop();
    }
  });
});

describe('a loop', () => {
  it('loses no wake-up that comes during a round, and goes on after a failure', async () => {
    const runtime = createRuntime(createLogger('test', 'silent'));
    let rounds = 0;
    await new Promise((done) => {
      const loop = runtime.loop('counting', 1, async () => {
        if (++rounds === 1) throw new Error('once');
        if (rounds === 2) loop.wake();
        else done(undefined);
        await nextTurn();
        return 3_600_000;
      });
    });
    await runtime.stop();
    expect(rounds).toBe(3);
  });
});

describe('settings', () => {
  it('take `off` and empty for unset, but not in a secret', () => {
    const variables = { FLINTWHEEL_DATA_DIR: __dirname, A: 'off', B: '', FLINTWHEEL_SECRET_C: 'off' };
    expect(loadEnvironment(variables)).toEqual({
      FLINTWHEEL_DATA_DIR: __dirname,
      FLINTWHEEL_SECRET_C: 'off',
    });
  });

  it('mask a secret as it stands in JSON, in a URL, or line by line', () => {
    const secrets = new Secrets({
      FLINTWHEEL_SECRET_A: 'p"w d',
      FLINTWHEEL_SECRET_B: 'first line\nsecond line',
    });
    expect(secrets.mask('p"w d, p\\"w d, p%22w%20d, > second line')).toBe('***, ***, ***, > ***');
  });
});
