import { explainPartition, getOutline, markPartition, requestRun } from '@flintwheel/api';
import { useState } from 'react';
import { PACE, useApi } from '../data';
import { runPath } from '../paths';
import { count, formatInZone, type Params, someOf } from '../text';
import { Select } from '../ui/controls';
import { Loaded, Warnings } from '../ui/feedback';
import { State } from '../ui/marks';
import { hasClock, TIME_HINTS } from '../ui/params';
import type { ActionOf } from './action';
import { Confirm, Touches } from './confirm';

export function StartDialog({ kind, pipeline, params: given = {} }: ActionOf<'run' | 'mark'>) {
  const outline = useApi(getOutline, { params: { name: pipeline } }, { pace: PACE.once });
  const [typed, setTyped] = useState<Params>(given);
  const specs = outline.data?.params ?? [];
  const entries = specs.flatMap(({ name, values, default: usual }): [string, string][] => {
    const value = (values ? typed[name] : typed[name]?.trim()) ?? usual ?? values?.[0];
    return value === undefined ? [] : [[name, value]];
  });
  const params = Object.fromEntries(entries);
  const body = { pipeline, params };
  const isWhole = outline.isSuccess && entries.length === specs.length;
  const latest = useApi(explainPartition, { body }, { enabled: isWhole, fresh: true });
  const state = latest.data?.id ? latest.data.state : undefined;
  const isActive = state === 'waiting' || state === 'running' || state === 'blocked';
  const wasMade = latest.isSuccess && latest.data.data !== 'missing' && !(isActive && kind === 'run');
  const isMark = kind === 'mark';

  return (
    <Confirm
      title={isMark ? `Mark a partition of ${pipeline}` : `Run ${pipeline}`}
      verb={isMark ? 'Mark' : isActive ? 'Open the active run' : 'Run'}
      ready={latest.isSuccess}
      perform={async (api, reason) => {
        // No request, which would start a run if that one has ended since.
        if (isActive && !isMark && latest.data?.id)
          return { text: 'The run was already active.', to: runPath(latest.data.id), follow: true };
        const { id } = await api.call(isMark ? markPartition : requestRun, { body: { ...body, reason } });
        const text = isMark ? 'The partition is marked.' : 'The run is made.';
        return { text, to: runPath(id), follow: true };
      }}
    >
      <Loaded query={outline} what="the pipeline">
        {({ version, jobs, readers, timezone }) => (
          <>
            <div className="tools">
              {specs.map(({ name, type, values, description }) => {
                const set = (value = '') => setTyped({ ...typed, [name]: value });
                return values ? (
                  <Select key={name} label={name} value={params[name]} options={values} onChange={set} />
                ) : (
                  <label key={name} className="inline-field" title={description}>
                    <span>{name}</span>
                    <input
                      placeholder={TIME_HINTS[type]}
                      value={typed[name] ?? params[name] ?? ''}
                      onChange={(event) => set(event.target.value)}
                    />
                    {hasClock(type) && <span>in {timezone}</span>}
                  </label>
                );
              })}
            </div>
            <p className="muted" role="status">
              {!isWhole ? 'Give each parameter a value.' : latest.error?.message}
            </p>
            <Warnings texts={latest.data?.warnings ?? []} />
            <Touches
              lines={[
                ...specs.map(({ name, type }): [string, string | undefined] => {
                  const stored = hasClock(type) ? latest.data?.params[name] : undefined;
                  return [name, stored && `${formatInZone(stored, timezone)}, which is stored as ${stored}`];
                }),
                ['Its data', latest.data?.data],
                ['Its run', state ? <State state={state} /> : latest.isSuccess && 'none'],
                ['Records', isMark && 'that this partition was produced elsewhere. No job runs.'],
                [
                  'Starts',
                  !isMark &&
                    (isActive
                      ? 'nothing, as a partition has one active run.'
                      : `${count(jobs.length, 'job')} of version ${version}: ${someOf(jobs, 12)}`),
                ],
                ['Makes stale', wasMade && readers.length > 0 && `whatever ${someOf(readers)} read of it`],
              ]}
            />
          </>
        )}
      </Loaded>
    </Confirm>
  );
}
