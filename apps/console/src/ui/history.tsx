import type { ActionView } from '@flintwheel/api';
import { formatInstant, plain } from '../text';
import type { Column } from './layout';

export const HISTORY_COLUMNS: Column<ActionView>[] = [
  ['When', ({ at }) => <time dateTime={at}>{formatInstant(at)}</time>],
  [
    'Who did what, and why',
    ({ caller, deed, reason }) => (
      <>
        <strong>{plain(caller)}</strong> {plain(deed)}
        {reason && <span className="muted">: {plain(reason)}</span>}
      </>
    ),
    'wide',
  ],
];

export const keyOfAction = ({ at, kind, job }: ActionView): string => `${at} ${kind} ${job}`;
