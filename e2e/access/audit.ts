import { playKit } from '@flintwheel/testing';
import { eventually } from '@flintwheel/testing/product';
import type { Rig } from './rig';

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;

export function describeAudit(rig: Rig): void {
  describe('the record', () => {
    // Each test has its own minute, and so its own allowance of calls without a token.
    beforeEach(() => rig.clock.skip(2 * MINUTE_MS - (rig.clock.now().getTime() % MINUTE_MS)));
    const fromNow = () => `since=${rig.clock.now().toISOString()}`;

    it("has every changing call with its target, and none of an attempt's own", async () => {
      const [operator, viewer] = [
        await rig.newToken('cron', 'operator'),
        await rig.newToken('wall', 'viewer'),
      ];
      await rig.audit('about=wall', 1);
      rig.clock.skip(1000);
      const since = fromNow();
      const { run, batch } = await rig.launch('sales', {}, operator);
      const kit = playKit(batch);
      await kit.claim();
      const session = await rig.call(kit.token, `POST /v1/sessions/${kit.attemptId}/adopt`, {}, rig.keeper);
      expect([session.status, await kit.run()]).toEqual([409, true]);
      await rig.call(viewer, `GET /v1/runs/${run.id}`);
      await rig.call(viewer, 'POST /v1/partitions/why', { pipeline: 'sales' });
      await rig.call(viewer, 'POST /v1/runs', { pipeline: 'sales' });
      await rig.call(undefined, `POST /v1/runs/${run.id}/cancel`);
      await rig.call(await rig.issuer.sign({ roles: 'on call' }), 'PUT /v1/pools/etl', { size: -1 });
      await rig.call(operator, 'POST /v1/checks', { cluster: 'default' }, rig.quality);
      const { body: opened } = await rig.call(
        operator,
        'POST /v1/sessions',
        { proxyUser: 'etl' },
        rig.keeper,
      );
      await rig.admin(`POST /v1/attempts/${kit.attemptId}/report`, { outcome: 'failed' });

      const entries = (await rig.audit(since, 8)).sort((a, b) => a.at.localeCompare(b.at));
      expect(entries).toMatchObject([
        { caller: 'FLINTWHEEL_TOKEN', via: 'setting', status: 200, result: { name: 'sales', version: '1' } },
        {
          caller: 'cron',
          role: 'operator',
          target: { pipeline: 'sales' },
          status: 200,
          result: { id: run.id },
        },
        { caller: 'wall', via: 'token', path: '/v1/runs', target: { pipeline: 'sales' }, status: 403 },
        { caller: null, address: '127.0.0.1', target: { id: run.id }, status: 401 },
        { caller: 'user-1', via: 'oidc', method: 'PUT', target: { name: 'etl', size: '-1' }, status: 400 },
        { caller: 'cron', path: '/v1/checks', status: 403 },
        { caller: 'cron', target: { proxyUser: 'etl' }, status: 201, result: { handle: opened.handle } },
        { caller: 'FLINTWHEEL_TOKEN', target: { id: kit.attemptId, outcome: 'failed' } },
      ]);
      expect(await rig.audit(`about=${run.id}`, 2)).toMatchObject([{ status: 200 }, { status: 401 }]);
      expect(await rig.audit('caller=cron&refused=true', 1)).toMatchObject([{ path: '/v1/checks' }]);
      const { next } = (await rig.admin(`GET /v1/audit?${since}&limit=5`)).body;
      expect((await rig.admin(`GET /v1/audit?${since}&after=${next}`)).body.items).toHaveLength(3);
    });

    it('is written before the call has any effect', async () => {
      await rig.db.$executeRaw`ALTER TABLE audit_entries RENAME TO hidden`;
      const { status } = await rig
        .admin('PUT /v1/pools/unrecorded', { size: 1 })
        .finally(() => rig.db.$executeRaw`ALTER TABLE hidden RENAME TO audit_entries`);
      expect([status, await rig.db.pool.count({ where: { name: 'unrecorded' } })]).toEqual([503, 0]);
    });

    it('cannot be flooded without a token', async () => {
      for (let call = 0; call < 70; call++) await rig.call('wrong', 'PUT /v1/pools/flood');
      await rig.admin('PUT /v1/pools/flood', { size: 1 });
      expect(await rig.audit('about=flood', 61)).toHaveLength(61);
    });

    it('is pruned after a year', async () => {
      rig.clock.skip(364 * DAY_MS);
      await rig.admin('PUT /v1/pools/kept', { size: 1 });
      rig.clock.skip(2 * DAY_MS);
      await eventually('old entries to go', async () => (await rig.db.auditEntry.count()) <= 1, 10_000);
      expect(await rig.db.auditEntry.findMany()).toMatchObject([{ path: '/v1/pools/kept' }]);
    });
  });
}
