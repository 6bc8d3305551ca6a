import { STOPPED, submitCheckingIn } from './test-support/check-ins';
import { startHarness } from './test-support/harness';

let kit;
const fields = {};
beforeAll(async () => {
  kit = await startHarness();
  kit.buildJar();
  fields['JVM job'] = { file: kit.urlOf('job.jar'), args: ['return-when-killed'] };
  fields.script = {
    file: kit.serve('waits.py', 'import time\nprint("user code ran, waiting")\ntime.sleep(200)'),
  };
});
afterAll(() => kit.stop());

describe.each(['JVM job', 'script'])('a %s', (kind) => {
  test('runs on through an outage, and stops when told', async () => {
    const job = await submitCheckingIn(kit, fields[kind]);
    await job.printed(/waiting/);
    await job.meetOutage();
    job.tellToStop();
    expect(await job.ended).toMatchObject({ code: 143, onKafka: [STOPPED] });
  });

  test('signs off when it is killed', async () => {
    const job = await submitCheckingIn(kit, fields[kind]);
    await job.printed(/waiting/);
    job.child.kill('SIGTERM');
    expect(await job.ended).toMatchObject({ onKafka: [] });
    expect(job.states).toContain('left');
  });

  test('does not start if its first check-in is told to stop', async () => {
    const job = await submitCheckingIn(kit, fields[kind], { stop: true });
    const { code, log } = await job.ended;
    expect(log).not.toContain('user code ran');
    expect([code, job.states]).toEqual([75, ['running', 'left']]);
  });
});

test('a JVM job whose shutdown hook hangs is halted, and checks in until then', async () => {
  const job = await submitCheckingIn(kit, { ...fields['JVM job'], args: ['exit-with-hook'] });
  await job.printed(/waiting/);
  job.tellToStop();
  await job.printed(/stopping the job/);
  const heardBefore = job.states.length;
  expect(await job.ended).toMatchObject({ code: 143, onKafka: [] });
  expect(job.states.indexOf('left')).toBeGreaterThan(heardBefore + 1);
});
