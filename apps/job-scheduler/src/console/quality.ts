import { getQualityHistory, listQuality, type QualityHistory, type RuleHistory } from '@flintwheel/api';
import { nameOf } from '@flintwheel/checks';
import { graphOf, type Job, partitionKey } from '@flintwheel/pipeline';
import { findJobVerdicts, findRecentVerdicts } from '@flintwheel/runs';
import { route } from '@flintwheel/service';
import type { Scheduler } from '../scheduler';
import { canonical } from './grid';
import { describeBounds, scaleOf } from './rule-scale';

/** A pipeline with many rules gets fewer runs. */
const MAX_POINTS = 20_000;

/** Each with a key that it keeps from version to version, and the table as written, since a template may give each partition another. */
function rulesOf({ name: job, checks }: Job) {
  const repeats = new Map<string, number>();
  return checks.flatMap(({ table, path, rules }) =>
    rules.map((rule) => {
      const label = JSON.stringify([job, table ?? path, nameOf(rule)]);
      repeats.set(label, (repeats.get(label) ?? 0) + 1);
      return { rule, table: table ?? path ?? '', key: `${label} ${repeats.get(label)}` };
    }),
  );
}

export function serveQuality({ service, db, definitions }: Scheduler): void {
  route(service.api, listQuality, async () => {
    const items = (await findRecentVerdicts(db)).map(({ verdicts, ...pipeline }) => {
      const notable =
        verdicts.findLast(({ outcome, superseded }) => outcome !== 'pass' && !superseded) ?? verdicts.at(-1);
      return {
        ...pipeline,
        recent: verdicts.map(({ outcome }) => outcome),
        notable: notable
          ? { runId: notable.runId, summary: notable.summary, at: new Date(notable.at).toISOString() }
          : null,
      };
    });
    return { items };
  });

  route(service.api, getQualityHistory, async ({ params: { name: pipeline }, query }) => {
    const latest = (await definitions.latest(pipeline)).definition;
    const present = new Map(latest.jobs.flatMap(rulesOf).map(({ key, rule }) => [key, describeBounds(rule)]));
    const limit = Math.min(query.runs, Math.ceil(MAX_POINTS / Math.max(1, present.size)));
    const runs: QualityHistory['runs'] = [];
    const histories = new Map<string, RuleHistory>();
    const verdicts = await findJobVerdicts(db, pipeline, canonical(latest, query.where), limit);
    const placeOf = ({ job, params }: (typeof verdicts)[number]) => `${job} ${partitionKey(params)}`;
    const newest = new Map(verdicts.map((verdict) => [placeOf(verdict), verdict]));
    for (const verdict of verdicts) {
      const { runId, params, job, waived } = verdict;
      if (runs.at(-1)?.id !== runId)
        runs.push({ id: runId, params, createdAt: verdict.createdAt.toISOString() });
      const spec = graphOf((await definitions.get(pipeline, verdict.version)).definition).job(job);
      const superseded = newest.get(placeOf(verdict)) !== verdict;
      for (const [index, { rule, table, key }] of (spec ? rulesOf(spec) : []).entries()) {
        const result = verdict.rules[index];
        if (!result) break;
        const { name, outcome, message } = result;
        const { unit, ...figures } = scaleOf(rule, result);
        const points = histories.get(key + unit)?.points ?? [];
        const bounds = describeBounds(rule, result);
        points.push({
          run: runs.length - 1,
          outcome,
          message,
          ...figures,
          bounds,
          superseded,
          waived: waived && result.blocking,
        });
        histories.set(key + unit, { job, table, name, unit, bounds: present.get(key) ?? null, points });
      }
    }
    return { runs, rules: [...histories.values()] };
  });
}
