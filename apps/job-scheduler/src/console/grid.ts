import {
  CELL_STATES,
  type DataState,
  getGrid,
  type Grid,
  listPartitions,
  MAX_GRID_TIMES,
} from '@flintwheel/api';
import { Prisma } from '@flintwheel/database';
import { type Definition, type Params, type ParamSpec, parseParams, timeParamOf } from '@flintwheel/pipeline';
import { Refusal, route } from '@flintwheel/service';
import type { Scheduler } from '../scheduler';
import { refusingBadParams } from '../triggers/run-requests';
import { withLetters } from './partitions';
import { findWindow } from './time-window';

const MAX_PARTITIONS = 100_000;
const MAX_VALUES = MAX_GRID_TIMES;
const MAX_LISTED = 100;
const LETTERS = Object.keys(CELL_STATES).join('');

const naturally = new Intl.Collator('en', { numeric: true });

function specOf({ name: pipeline, params }: Definition, name: string): ParamSpec {
  const spec = params.find((candidate) => candidate.name === name);
  if (spec) return spec;
  const known =
    params.length > 0 ? `Use one of: ${params.map(({ name }) => name).join(', ')}.` : 'It has none.';
  throw new Refusal('invalid', `The pipeline ${pipeline} has no parameter ${JSON.stringify(name)}. ${known}`);
}

/** Some of a pipeline's parameters, spelt as they are stored. */
export function canonical(definition: Definition, given: Params): Params {
  const params = Object.keys(given).map((name) => specOf(definition, name));
  return refusingBadParams(() => parseParams({ ...definition, params }, given));
}

function canonicalTime(definition: Definition, value: string | undefined): string | undefined {
  const time = timeParamOf(definition)?.name;
  return time && value && canonical(definition, { [time]: value })[time];
}

function chooseAxes(definition: Definition, columns: string | undefined, rows: string | undefined) {
  if (columns !== undefined && columns === rows)
    throw new Refusal(
      'invalid',
      `${columns} cannot be both the columns and the rows. Choose two parameters.`,
    );
  const free = [timeParamOf(definition), ...definition.params].filter(
    (spec) => spec && spec.name !== columns && spec.name !== rows,
  );
  const across = columns === undefined ? free[0] : specOf(definition, columns);
  return [across, rows === undefined ? free.find((spec) => spec !== across) : specOf(definition, rows)];
}

export function serveGrid({ service, db, definitions }: Scheduler): void {
  route(service.api, getGrid, async ({ params, query }): Promise<Grid> => {
    const { definition } = await definitions.latest(params.name);
    const [across, down] = chooseAxes(definition, query.columns, query.rows);
    const where = canonical(definition, query.where);
    const time = timeParamOf(definition);
    const pinnedTime = time && where[time.name];
    const window = await findWindow(
      db,
      { definition, where },
      {
        times: pinnedTime ? 1 : query.times,
        until: pinnedTime ?? canonicalTime(definition, query.until),
        now: service.clock.now(),
      },
    );
    // A row of the grid is one row of the result, as it is the number of those that costs time.
    const found = await db.$queryRaw<{ row: string; columns: string[]; letters: string }[]>`
      SELECT "row", json_agg("column") AS columns, string_agg(letter, '') AS letters FROM (
        SELECT letter,
          ${across ? Prisma.sql`params ->> ${across.name}` : Prisma.sql`''`} AS "column",
          ${down ? Prisma.sql`params ->> ${down.name}` : Prisma.sql`''`} AS "row"
        FROM (${withLetters({ definition, where, from: window?.from, to: window?.to })}) lettered
        LIMIT ${MAX_PARTITIONS}) placed
      WHERE "column" IS NOT NULL AND "row" IS NOT NULL GROUP BY 1`;

    let truncated = found.reduce((sum, { letters }) => sum + letters.length, 0) >= MAX_PARTITIONS;
    function axisOf(spec: ParamSpec | undefined, seen: string[]): Grid['rows'] {
      if (!spec) return { param: null, values: [''] };
      const pinned = where[spec.name];
      const values =
        (pinned === undefined ? spec.values : [pinned]) ??
        [...new Set([...(spec === time ? (window?.values ?? []) : []), ...seen])].sort(naturally.compare);
      truncated ||= values.length > MAX_VALUES;
      return {
        param: spec.name,
        values: spec.values ? values.slice(0, MAX_VALUES) : values.slice(-MAX_VALUES),
      };
    }
    const columns = axisOf(
      across,
      found.flatMap((row) => row.columns),
    );
    const rows = axisOf(
      down,
      found.map(({ row }) => row),
    );

    const indexOf = new Map(columns.values.map((value, index) => [value, index]));
    const rowOf = new Map(found.map((row) => [row.row, row]));
    const cells = rows.values.map((value) => {
      const ranks = new Uint8Array(columns.values.length);
      const { columns: places = [], letters = '' } = rowOf.get(value) ?? {};
      places.forEach((column, position) => {
        const index = indexOf.get(column);
        if (index !== undefined)
          ranks[index] = Math.max(ranks[index] ?? 0, LETTERS.indexOf(letters.charAt(position)));
      });
      return Array.from(ranks, (rank) => LETTERS[rank]).join('');
    });
    const span = window && { from: window.from, to: window.to, earlier: window.earlier, later: window.later };
    return { columns, rows, cells, window: span, truncated };
  });

  route(service.api, listPartitions, async ({ params, query }) => {
    const { definition } = await definitions.latest(params.name);
    const [from, to] = [query.from, query.to].map((value) => canonicalTime(definition, value));
    const found = await db.$queryRaw<{ params: Params; data: DataState; letter: keyof typeof CELL_STATES }[]>`
      SELECT * FROM (${withLetters({ definition, where: canonical(definition, query.where), from, to })} LIMIT ${MAX_PARTITIONS}) lettered
      ORDER BY strpos(${LETTERS}, letter) DESC, params::text LIMIT ${MAX_LISTED}`;
    return { items: found.map(({ params, data, letter }) => ({ params, data, state: CELL_STATES[letter] })) };
  });
}
