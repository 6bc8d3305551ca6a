import type { QualityHistory, RuleHistory } from '@flintwheel/api';
import { formatDuration } from '@flintwheel/duration';
import { AxisBottom, AxisLeft } from '@visx/axis';
import { scaleLinear, scaleUtc } from '@visx/scale';
import { LinePath } from '@visx/shape';
import { type KeyboardEvent, type PointerEvent, useState } from 'react';
import { Link } from 'react-router';
import { runPath } from '../../paths';
import { count, formatInstant, plain, sentence } from '../../text';
import { useWidth } from '../../ui/hooks';
import { lookOf, State, Values } from '../../ui/marks';

const HEIGHT = 150;
/** On the right, there is room for half a date. */
const [LEAST_LEFT, RIGHT, TOP, BOTTOM] = [40, 38, 12, 24];
const DIGIT_WIDTH = 6.6;
const DAY_MS = 86_400_000;

/** Centred on the origin. */
const SHAPES: Partial<Record<string, string>> = {
  pass: 'M-2 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0',
  warn: 'M0-4.5L4.5 3.5H-4.5z',
  'no-data': 'M-3-3h6v6h-6z',
};
const CROSS = 'M-4-4L4 4M-4 4L4-4';

/** Midnight by its date, and any other time by its clock. */
const formatTick = (ms: number) =>
  ms % DAY_MS === 0 ? formatInstant(ms).slice(0, 10) : `${formatInstant(ms).slice(11, 16)}Z`;

const AGE_STEPS = [1, 10, 60, 600, 3600, 6 * 3600, 86_400];

/** Round amounts within the scale, each with a label that tells it from the next. */
function levelsOf(unit: RuleHistory['unit'], y: ReturnType<typeof scaleLinear<number>>, low: number) {
  const [from = 0, to = 0] = y.domain();
  const isAge = unit === 'seconds old';
  const step = isAge ? (AGE_STEPS.findLast((seconds) => seconds <= (to - from) / 3) ?? 1) : 1;
  const isWhole = isAge || unit === 'rows' || unit === 'failing rows' || unit === 'problems';
  const amounts = scaleLinear({ domain: [from / step, to / step] })
    .ticks(4)
    .filter((tick) => (tick >= 0 || low < 0) && (!isWhole || Number.isInteger(tick)))
    .map((tick) => tick * step);
  const label = (amount: number) =>
    isAge && amount !== 0
      ? `${amount < 0 ? '-' : ''}${formatDuration(Math.abs(amount) * 1000)}`
      : amount.toLocaleString('en-US', { maximumSignificantDigits: 15 });
  return new Map(amounts.map((amount) => [amount, label(amount)]));
}

interface ChartProps {
  rule: RuleHistory;
  runs: QualityHistory['runs'];
  timeParam: string | null;
}

type Point = ReturnType<typeof placePoints>[number];

/** By the partition's time where it has one. A line joins the partitions that differ in time alone. */
function placePoints({ rule, runs, timeParam }: ChartProps) {
  const points = rule.points.flatMap(({ run: index, ...point }) => {
    const run = runs[index];
    if (!run) return [];
    const { [timeParam ?? '']: time, ...others } = run.params;
    return {
      ...point,
      run,
      series: JSON.stringify(others),
      ms: Date.parse(time ?? '') || Date.parse(run.createdAt),
    };
  });
  return points.sort((a, b) => a.ms - b.ms);
}

function scalesOf(points: Point[], unit: RuleHistory['unit'], width: number) {
  const amounts = points.flatMap(({ value, min, max }) =>
    [value, min, max].flatMap((amount) => amount ?? []),
  );
  const [low, high] = amounts.length > 0 ? [Math.min(...amounts), Math.max(...amounts)] : [0, 0];
  // A rule that never found anything has only zeros.
  const top = low === 0 && high === 0 ? 1 : high;
  const margin = (top - low) * 0.12 || Math.abs(top) * 0.1;
  const [firstMs = 0, lastMs = 0] = [points[0]?.ms, points.at(-1)?.ms];
  const marginMs = (lastMs - firstMs) * 0.02 || DAY_MS / 2;
  const y = scaleLinear<number>({ domain: [low - margin, top + margin], range: [HEIGHT - BOTTOM, TOP] });
  const levels = levelsOf(unit, y, low);
  const left = Math.max(LEAST_LEFT, ...[...levels.values()].map(({ length }) => 16 + length * DIGIT_WIDTH));
  const x = scaleUtc<number>({
    domain: [firstMs - marginMs, lastMs + marginMs],
    range: [left, width - RIGHT],
  });
  return { x, y, levels, left };
}

export function RuleChart(props: ChartProps) {
  const { job, table, name, unit, bounds } = props.rule;
  const [ref, width] = useWidth();
  const [chosenRun, setChosenRun] = useState<string>();
  const points = placePoints(props);
  const standing = points.filter(({ superseded }) => !superseded);
  const last = standing.at(-1) ?? points.at(-1);
  if (!last) return null;
  const chosen =
    points.find(({ run }) => run.id === chosenRun) ??
    standing.findLast(({ outcome }) => outcome !== 'pass') ??
    last;
  const { x, y, levels, left: axisAt } = scalesOf(points, unit, width);
  const heightOf = ({ value }: Point) => (value === null ? HEIGHT - BOTTOM : y(value));
  const isDaily = points.every(({ ms }) => ms % DAY_MS === 0);
  const ticks = x.ticks(Math.floor(width / 120)).filter((tick) => !isDaily || +tick % DAY_MS === 0);

  /** In steps, as a new version may move a bound. What lies beyond it is shaded. */
  function bound(side: 'min' | 'max') {
    const steps = points.flatMap((point) =>
      point[side] === null ? [] : { at: x(point.ms), level: y(point[side]) },
    );
    if (!steps[0]) return null;
    const line = `M${axisAt} ${steps[0].level}${steps.map(({ at, level }) => `H${at}V${level}`).join('')}H${width - RIGHT}`;
    return (
      <g className={`bound ${side}`}>
        <path className="beyond" d={`${line}V${side === 'max' ? TOP : HEIGHT - BOTTOM}H${axisAt}z`} />
        <path d={line} />
      </g>
    );
  }

  function onPointer({ currentTarget, clientX, clientY, type }: PointerEvent) {
    const { left, top } = currentTarget.getBoundingClientRect();
    const distanceOf = (point: Point) =>
      Math.hypot(x(point.ms) - clientX + left, heightOf(point) - clientY + top);
    const nearest = points.reduce((best, point) => (distanceOf(point) < distanceOf(best) ? point : best));
    if (type === 'pointerdown' || distanceOf(nearest) < 12) setChosenRun(nearest.run.id);
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const next = step && points[points.indexOf(chosen) + step];
    if (next) setChosenRun(next.run.id);
  }

  const missed = standing.filter(({ outcome }) => outcome !== 'pass').length;
  return (
    <figure className="card chart">
      <div className="card-heading">
        <h2>
          {plain(name)} <span className="muted">{plain(`${job} · ${table}`)}</span>
        </h2>
        <span className="muted">
          {plain(
            `${unit === 'seconds old' ? 'age' : unit}; ${bounds === null ? 'no longer a rule' : `now ${bounds}`}`,
          )}
        </span>
      </div>
      <div ref={ref}>
        <svg
          width={width}
          height={HEIGHT}
          role="img"
          tabIndex={0}
          aria-label={`${name}: ${missed} of ${count(standing.length, 'result')} did not pass. Left and right go through them.`}
          onPointerMove={onPointer}
          onPointerDown={onPointer}
          onKeyDown={onKeyDown}
        >
          {width > 0 && (
            <>
              {bound('min')}
              {bound('max')}
              <AxisLeft
                scale={y}
                left={axisAt}
                hideAxisLine
                hideTicks
                tickValues={[...levels.keys()]}
                tickFormat={(tick) => levels.get(Number(tick))}
              />
              <AxisBottom
                scale={x}
                top={HEIGHT - BOTTOM}
                tickValues={ticks}
                tickFormat={(tick) => formatTick(Number(tick))}
                tickLength={3}
              />
              {[...new Set(points.map(({ series }) => series))].map((series) => (
                <LinePath
                  key={series}
                  className="series"
                  data={standing.filter((point) => point.series === series && point.value !== null)}
                  x={({ ms }) => x(ms)}
                  y={heightOf}
                />
              ))}
              {points.map((point) => (
                <path
                  key={point.run.id}
                  className={`point ${lookOf(point.outcome)}${point.superseded ? ' superseded' : ''}`}
                  d={SHAPES[point.outcome] ?? CROSS}
                  transform={`translate(${x(point.ms)} ${heightOf(point)})`}
                />
              ))}
              <circle className="chosen" cx={x(chosen.ms)} cy={heightOf(chosen)} r={8} />
            </>
          )}
        </svg>
      </div>
      <figcaption className="card-foot">
        <State state={chosen.waived ? 'waived' : chosen.outcome} />
        <Link to={runPath(chosen.run.id, job)}>
          {Object.keys(chosen.run.params).length > 0 ? <Values params={chosen.run.params} /> : 'The run'}
        </Link>
        <p aria-live={chosenRun ? 'polite' : 'off'}>
          {sentence(chosen.message)}.{' '}
          <span className="muted">
            {chosen.bounds !== bounds && plain(`It was judged by: ${chosen.bounds}. `)}
            {chosen.superseded && 'The partition has run again since.'}
          </span>
        </p>
      </figcaption>
    </figure>
  );
}
