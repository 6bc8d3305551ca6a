/**
 * Starts a pipeline without a schedule when its inputs are there. An input that becomes ready only
 * names the partitions that need it. Whether they can start is read from the tables, so that no race
 * between two inputs, and no pause, loses a start.
 */
import { type Lane, loopWhileWork, Prisma } from '@flintwheel/database';
import { type Params, partitionKey } from '@flintwheel/pipeline';
import { Refusal } from '@flintwheel/service';
import type { Scheduler } from '../../scheduler';
import { prepareRequest } from '../run-requests';
import { awaitPartitions, findLacks, partitionsNeeding, startsByInputs } from './awaited';
import { awaitNewestPartitions } from './present-inputs';
import { sweepAwaited, versionsOfReader } from './sweep';

const LOOKED_AT_AT_ONCE = 20;
/** An input that becomes ready also wakes the loop, on some replica. */
const POLLS_BETWEEN_LOOKS = 3;

interface Candidate {
  pipeline: string;
  key: string;
  params: Params;
  lane: Lane;
  version: number;
  versions: number;
}

export function startByInputs(scheduler: Scheduler): void {
  const { service, db, definitions, engine, timers } = scheduler;

  // Every pipeline's oldest comes before any one's second, so that a backlog holds up no other.
  const findCandidates = () => db.$queryRaw<Candidate[]>`
    SELECT pipeline, key, params, lane, latest_version AS version, ${versionsOfReader} AS versions
    FROM pipelines p, LATERAL (
      SELECT *, row_number() OVER (ORDER BY lane, since, key) AS place FROM (
        SELECT * FROM awaited_partitions WHERE pipeline = p.name AND versions = 0
        ORDER BY lane, since, key LIMIT ${LOOKED_AT_AT_ONCE}) oldest) a
    WHERE NOT paused
    ORDER BY lane, place, random() LIMIT ${LOOKED_AT_AT_ONCE}`;

  async function startIfSupplied(candidate: Candidate): Promise<void> {
    const { pipeline, key, params, lane, version, versions } = candidate;
    const where = { pipeline, key };
    const stored = await definitions.get(pipeline, version);
    try {
      const request = await prepareRequest(definitions, stored, params, {
        trigger: 'inputs',
        onlyIf: 'new',
        lane,
      });
      if (startsByInputs(stored.definition) && partitionKey(request.params) === key) {
        const [lack] = await findLacks(db, request.inputs, 1);
        const data = lack && { lackPipeline: lack.pipeline, lackKey: lack.key, versions };
        if (data) return void (await db.awaitedPartition.updateMany({ where, data }));
        await engine.submit(request);
      }
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      service.log.warn('a partition can no longer start by its inputs', { ...where, cause: error.message });
    }
    await db.awaitedPartition.deleteMany({ where });
  }

  const intervalMs = POLLS_BETWEEN_LOOKS * service.settings.FLINTWHEEL_POLL_INTERVAL;
  const unseen = () => Prisma.sql`SELECT FROM awaited_partitions WHERE versions = 0`;
  const duty = { name: 'starting runs by their inputs', intervalMs, work: unseen };
  const loop = loopWhileWork(service, db, duty, async () => {
    const candidates = await findCandidates();
    await Promise.all(candidates.map(startIfSupplied));
    return candidates.length === LOOKED_AT_AT_ONCE ? 0 : undefined;
  });

  let swept = { pipeline: '', key: '' };
  const awaited = () => Prisma.sql`SELECT FROM awaited_partitions`;
  loopWhileWork(service, db, { name: 'sweeping awaited partitions', intervalMs, work: awaited }, async () => {
    swept = (await sweepAwaited(db, swept)) ?? { pipeline: '', key: '' };
    loop.wake();
  });

  timers.on('ready', async ({ payload }) => {
    const { pipeline, params } = payload as { pipeline: string; params: Params };
    const producer = await definitions.findLatest(pipeline);
    if (!producer) return;
    const lackedIt = { lackPipeline: pipeline, lackKey: partitionKey(params) };
    await db.awaitedPartition.updateMany({ where: lackedIt, data: { versions: 0 } });
    // What a backfill sets off is no more urgent than the backfill.
    const readers = await db.$queryRaw<{ name: string; version: number; lane: Lane }[]>`
      SELECT name, latest_version AS version, coalesce((
        SELECT lane FROM runs WHERE id =
          (SELECT done_run_id FROM partitions WHERE pipeline = ${pipeline} AND key = ${partitionKey(params)})
      ), 'live') AS lane
      FROM pipelines WHERE ${pipeline} = ANY(inputs) AND deleted_at IS NULL`;
    for (const { name, version, lane } of readers) {
      const { definition } = await definitions.get(name, version);
      if (!startsByInputs(definition)) continue;
      const partitions = partitionsNeeding(definition, producer, params);
      await awaitPartitions(db, name, partitions, { lane, now: service.clock.now() });
    }
    loop.wake();
  });

  timers.on('present-inputs', async ({ payload }) => {
    const stored = await definitions.findLatest((payload as { pipeline: string }).pipeline);
    if (stored && startsByInputs(stored.definition))
      await awaitNewestPartitions(scheduler, stored.definition);
    loop.wake();
  });
}
