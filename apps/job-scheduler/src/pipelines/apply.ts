/** Stores a definition as a new version, if it differs from the latest. A refused one stores nothing. */
import { createHash } from 'node:crypto';
import type { Applied, Bundle } from '@flintwheel/api';
import type { Queryable } from '@flintwheel/database';
import { type Author, lockEngine } from '@flintwheel/engine';
import { whyCannotHold } from '@flintwheel/livy-batch';
import {
  checkInputs,
  declaredPartitions,
  type Definition,
  eitherDayWarning,
  type InputProblem,
  localFiles,
  runsOnCluster,
} from '@flintwheel/pipeline';
import { Refusal, SECRET_PREFIX } from '@flintwheel/service';
import { noteAction } from '../history';
import type { Scheduler } from '../scheduler';
import { inputNames, startsByInputs } from '../triggers/inputs/awaited';
import { noteFirstOffsets } from '../triggers/kafka/first-offsets';
import { applyTriggers } from '../triggers/lifecycle';
import { read, type ReadDefinition } from './reader';

const DEFAULT_POOL_SIZE = 32;

type Known = Map<string, Definition>;

/** Everything upstream, so that a cycle through any number of pipelines shows. */
async function upstreamOf(
  { definitions }: Scheduler,
  tx: Queryable,
  ...applied: Definition[]
): Promise<Known> {
  const known: Known = new Map(applied.map((definition) => [definition.name, definition]));
  for (const reader of known.values()) {
    for (const name of inputNames(reader)) {
      const stored = known.has(name) ? undefined : await definitions.findLatest(name, tx);
      if (stored) known.set(name, stored.definition);
    }
  }
  return known;
}

function refuseWhatCannotRun({ service, clusters }: Scheduler, definition: Definition, file: string): void {
  const stray = definition.jobs.find(
    (job) => (runsOnCluster(job) || job.checks.length > 0) && !clusters.has(job.cluster),
  );
  if (stray) {
    const remedy =
      stray.cluster === 'default' ? 'Set LIVY_URL' : 'Add it to FLINTWHEEL_CLUSTERS, or name another';
    throw new Refusal(
      'invalid',
      `${file}: The job ${stray.name} runs on the cluster ${stray.cluster}, which is not configured. ${remedy}.`,
    );
  }
  for (const job of definition.jobs) {
    const refusal = whyCannotHold(job, service.settings.FLINTWHEEL_PUBLIC_URL !== undefined);
    if (refusal) throw new Refusal('invalid', `${file}: ${refusal}`);
  }
  const [local] = localFiles(definition);
  if (local && !service.settings.FLINTWHEEL_PUBLIC_URL) {
    const remedy = 'Set FLINTWHEEL_PUBLIC_URL on the scheduler, or give a path on the cluster.';
    throw new Refusal(
      'invalid',
      `${file}: The cluster has no way to fetch the local file ${local}. ${remedy}`,
    );
  }
}

async function warningsFor(
  scheduler: Scheduler,
  tx: Queryable,
  { definition, secrets }: ReadDefinition,
  known: Known,
): Promise<string[]> {
  const { service, definitions } = scheduler;
  const warnings = checkInputs(definition, (name) => known.get(name)).map(
    ({ message, remedy }) => `${message} ${remedy}`,
  );
  if (
    startsByInputs(definition) &&
    inputNames(definition).length === 0 &&
    declaredPartitions(definition).length === 0
  )
    warnings.push(
      `A path gives its parameters no values, so ${definition.name} will not start by itself. Add a schedule.`,
    );
  warnings.push(...(definition.schedule?.cron.flatMap((cron) => eitherDayWarning(cron) ?? []) ?? []));
  for (const name of secrets) {
    if (service.secrets.get(name) === undefined)
      warnings.push(`The secret ${name} is not set. Set ${SECRET_PREFIX}${name} on the services.`);
  }
  const readers = await tx.pipeline.findMany({
    where: { inputs: { has: definition.name }, deletedAt: null },
  });
  for (const { name, latestVersion } of readers.filter((reader) => reader.name !== definition.name)) {
    const reader = (await definitions.get(name, latestVersion, tx)).definition;
    const misfit = checkInputs(reader, (input) => known.get(input)).find(({ kind }) => kind === 'join');
    if (misfit)
      warnings.push(
        `${name} waits for this pipeline and no longer fits it. ${misfit.message} ${misfit.remedy}`,
      );
  }
  return warnings;
}

async function storedFilesOf(
  tx: Queryable,
  definition: Definition,
  bundle: Bundle,
): Promise<Record<string, string>> {
  const files = localFiles(definition).map((path) => [path, bundle.files[path] ?? ''] as const);
  const stored = await tx.storedFile.updateManyAndReturn({
    where: { sha256: { in: files.map(([, sha256]) => sha256) } },
    data: { neededAt: new Date() },
  });
  const [missing] = files.find(([, sha256]) => !stored.some((file) => file.sha256 === sha256)) ?? [];
  if (missing)
    throw new Refusal(
      'invalid',
      `The local file ${missing} has not been uploaded. Use \`flintwheel apply\`.`,
    );
  return Object.fromEntries(files);
}

const misfitOf = (definition: Definition, known: Known) =>
  checkInputs(definition, (input) => known.get(input)).find(({ blocking }) => blocking);

async function refuseMisfit(bundle: Bundle, known: Known, { message, remedy }: InputProblem): Promise<never> {
  // Read again only to give the problem its line.
  await read(bundle, known);
  throw new Refusal('invalid', `${bundle.file}: ${message} ${remedy}`);
}

/** As if all were stored, so that a folder can be refused before any of it is. */
export async function checkDefinitions(scheduler: Scheduler, bundles: Bundle[]): Promise<void> {
  const all: { bundle: Bundle; definition: Definition }[] = [];
  for (const bundle of bundles) {
    const { definition } = await read(bundle);
    refuseWhatCannotRun(scheduler, definition, bundle.file);
    // Each may expand to many megabytes, and only how they join is still in question.
    all.push({ bundle, definition: { ...definition, jobs: [] } });
  }
  const known = await upstreamOf(scheduler, scheduler.db, ...all.map(({ definition }) => definition));
  for (const { bundle, definition } of all) {
    const misfit = misfitOf(definition, known);
    if (misfit) await refuseMisfit(bundle, known, misfit);
  }
}

export async function applyDefinition(
  scheduler: Scheduler,
  bundle: Bundle,
  author: Author,
): Promise<Applied> {
  const { service, db, definitions, engine, timers } = scheduler;
  const reading = await read(bundle);
  const { definition, json } = reading;
  const { name, maxActiveRuns } = definition;
  refuseWhatCannotRun(scheduler, definition, bundle.file);
  const files = await storedFilesOf(db, definition, bundle);
  const hash = createHash('sha256')
    .update(`[${json},${JSON.stringify(files)}]`)
    .digest('hex');

  const applied = await db.$transaction(async (tx) => {
    // Two applies at once could close a cycle that neither sees.
    await lockEngine(tx);
    const known = await upstreamOf(scheduler, tx, definition);
    const misfit = misfitOf(definition, known);
    if (misfit) return { misfit, known };
    const warnings = await warningsFor(scheduler, tx, reading, known);

    const before = await tx.pipeline.findUnique({ where: { name } });
    const isCurrent = before && !before.deletedAt && { pipeline: name, version: before.latestVersion, hash };
    if (isCurrent && (await tx.pipelineVersion.count({ where: isCurrent })) > 0) {
      return { name, version: isCurrent.version, changed: false, warnings };
    }
    const earlier = await definitions.findLatest(name, tx);
    await applyTriggers(tx, earlier?.definition, definition, service.clock.now());
    const version = (before?.latestVersion ?? 0) + 1;
    const row = { latestVersion: version, maxActiveRuns, inputs: inputNames(definition), deletedAt: null };
    await tx.pipeline.upsert({ where: { name }, create: { name, ...row }, update: row });
    // As text, since Prisma would walk and copy every value.
    await tx.$executeRaw`
      INSERT INTO pipeline_versions (pipeline, version, definition, source, files, hash)
      VALUES (${name}, ${version}, ${json}::jsonb, ${bundle.source}, ${JSON.stringify(files)}::jsonb, ${hash})`;
    const pools = [...new Set(definition.jobs.map(({ pool }) => pool))];
    await tx.pool.createMany({
      data: pools.map((pool) => ({ name: pool, size: DEFAULT_POOL_SIZE })),
      skipDuplicates: true,
    });
    await noteAction(tx, author, {
      at: service.clock.now(),
      kind: 'apply',
      pipeline: name,
      detail: String(version),
    });
    return { name, version, changed: true, warnings };
  });
  // Not under the engine's lock, as it may take seconds.
  if (applied.misfit) return refuseMisfit(bundle, applied.known, applied.misfit);
  timers.wake();
  if (definition.triggers.length > 0) await noteFirstOffsets(scheduler, name);
  // maxActiveRuns may have grown.
  await engine.submit({ type: 'nudge', pipeline: name });
  return applied;
}
