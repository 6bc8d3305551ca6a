/** What a backfill would do with its first partitions, as things stand. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { MAX_UNCONFIRMED_PARTITIONS, type planBackfill, type ResponseOf } from '@flintwheel/api';
import { describePartition, type Params, partitionKey, type PartitionRange } from '@flintwheel/pipeline';
import {
  lackingAmong,
  type RequiredInput,
  requiredInputs,
  type StoredVersion,
  UNRESOLVED_INPUT,
} from '@flintwheel/runs';
import type { Scheduler } from '../../scheduler';
import { type Premises, versionPremise } from '../plans';
import { findMadeStale } from '../repair/selection';
import { type Planned, sliceOf } from './plan';

/** One partition may need thousands. */
const MAX_INPUTS = 20_000;

type Item = ResponseOf<typeof planBackfill>['items'][number];

const idOf = (pipeline: string, key: string) => `${pipeline} ${key}`;

/** For each of the first partitions, an input that it lacks and that the backfill does not make itself. */
async function findLacks({ db, definitions }: Scheduler, { definition }: StoredVersion, planned: Planned[]) {
  const producers = new Map<string, Promise<StoredVersion | undefined>>();
  function findLatest(name: string) {
    const producer = producers.get(name) ?? definitions.findLatest(name);
    producers.set(name, producer);
    return producer;
  }
  const needs: RequiredInput[][] = [];
  for (let count = 0; count < MAX_INPUTS && needs.length < planned.length; await nextTurn()) {
    const inputs = await requiredInputs({ findLatest }, definition, planned[needs.length]?.params ?? {});
    count += inputs.length;
    needs.push(inputs);
  }
  const rows = await db.$queryRaw<{ pipeline: string; key: string }[]>`
    SELECT pipeline, partition_key AS key FROM (${lackingAmong(needs.flat())}) lacking`;
  const lacking = new Set(rows.map(({ pipeline, key }) => idOf(pipeline, key)));
  for (const { params } of planned) lacking.delete(idOf(definition.name, partitionKey(params)));

  async function describe({ pipeline, partitionKey: key, params }: RequiredInput): Promise<string> {
    const producer = key === UNRESOLVED_INPUT ? undefined : await findLatest(pipeline);
    const which = producer ? describePartition(producer.definition, params) : `, which ${params.problem}`;
    return `it lacks ${pipeline}${producer ? ' ' : ''}${which}`.trim();
  }
  const lacks: (string | null)[] = [];
  for (const inputs of needs) {
    const lack = inputs.find(({ pipeline, partitionKey: key }) => lacking.has(idOf(pipeline, key)));
    lacks.push(lack ? await describe(lack) : null);
  }
  return lacks;
}

export async function previewBackfill(
  scheduler: Scheduler,
  stored: StoredVersion,
  range: PartitionRange,
  onlyMissing: boolean,
) {
  const { name: pipeline } = stored.definition;
  const planned = await sliceOf(scheduler.db, pipeline, range, 0, MAX_UNCONFIRMED_PARTITIONS);
  const lacks = await findLacks(scheduler, stored, planned);
  const items = planned.map(({ params, done, active }, index): Item => {
    const passedOver =
      done && onlyMissing
        ? 'it has succeeded'
        : active
          ? 'it has an active run (unless that ends before its turn)'
          : null;
    if (passedOver) return { params, done, fate: 'passed over', because: passedOver };
    const because = lacks[index] ?? null;
    return { params, done, fate: because ? 'waits' : done ? 'runs again' : 'runs', because };
  });
  const running = items.filter(({ fate }) => fate !== 'passed over');
  const keyOf = ({ params }: { params: Params }) => ({ pipeline, key: partitionKey(params) });
  const last = await scheduler.db.backfill.findFirst({
    where: { pipeline },
    orderBy: { id: 'desc' },
    select: { id: true },
  });
  const premises: Premises = [
    [`Another backfill of ${pipeline} has been started since the preview.`, last?.id],
    versionPremise(pipeline, stored.version),
    [
      'Partitions of the range have started or ended since the preview.',
      running.map((item) => [keyOf(item).key, item.done]),
    ],
  ];
  return {
    items,
    premises,
    stale: await findMadeStale(scheduler.db, running.map(keyOf)),
    warnings:
      lacks.length < planned.length
        ? [`Only the inputs of the first ${lacks.length} partitions were looked at.`]
        : [],
  };
}
