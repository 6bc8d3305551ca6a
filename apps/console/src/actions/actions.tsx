import { type ReactNode, useEffect, useMemo, useState } from 'react';
import { Link, useLocation, useNavigate } from 'react-router';
import { useSession } from '../session/context';
import { Prose } from '../ui/feedback';
import { type Action, ActionContext, type Done } from './action';
import { BackfillDialog, CancelBackfillDialog } from './backfills';
import { GroupDialog } from './group';
import { JobDialog } from './jobs';
import { LetterDialog, ResizeDialog } from './operations';
import { PauseDialog, RepairDialog } from './pipelines';
import { CancelDialog, DismissDialog, RerunDialog } from './runs';
import { StartDialog } from './start';

const READING_MS_A_CHARACTER = 120;
const LEAST_TOAST_MS = 10_000;

function dialogOf(action: Action): ReactNode {
  switch (action.kind) {
    case 'run':
    case 'mark':
      return <StartDialog {...action} />;
    case 'cancel':
      return <CancelDialog {...action} />;
    case 'dismiss':
      return <DismissDialog {...action} />;
    case 'rerun':
      return <RerunDialog {...action} />;
    case 'recheck':
    case 'waive':
    case 'resolve':
      return <JobDialog {...action} />;
    case 'all':
      return <GroupDialog {...action} />;
    case 'repair':
      return <RepairDialog {...action} />;
    case 'pause':
    case 'resume':
      return <PauseDialog {...action} />;
    case 'backfill':
      return <BackfillDialog {...action} />;
    case 'cancelBackfill':
      return <CancelBackfillDialog {...action} />;
    case 'replay':
    case 'drop':
      return <LetterDialog {...action} />;
    case 'resize':
      return <ResizeDialog {...action} />;
  }
}

/** Holds the one open dialog, so that it outlives the row that it came from. */
export function Actions({ children }: { children: ReactNode }) {
  const navigate = useNavigate();
  const { pathname } = useLocation();
  const [action, setAction] = useState<Action>();
  const { problem } = useSession();
  const [done, setDone] = useState<Done | undefined>(
    problem ? { text: `${problem} You stay signed in as before.` } : undefined,
  );
  const controls = useMemo(
    () => ({
      open: setAction,
      close: () => setAction(undefined),
      tell(result: Done) {
        setDone(result);
        if (result.follow && result.to) void navigate(result.to);
      },
    }),
    [navigate],
  );
  useEffect(() => {
    if (!done) return;
    const timer = setTimeout(
      () => setDone(undefined),
      Math.max(LEAST_TOAST_MS, done.text.length * READING_MS_A_CHARACTER),
    );
    return () => clearTimeout(timer);
  }, [done]);

  return (
    <ActionContext value={controls}>
      {children}
      {action && dialogOf(action)}
      <div role="status" aria-label="Result">
        {done && (
          <div className="toast">
            <p>
              <Prose text={done.text} />
            </p>
            {done.to && done.to !== pathname && <Link to={done.to}>Watch it</Link>}
            <button className="link" onClick={() => setDone(undefined)}>
              Close
            </button>
          </div>
        )}
      </div>
    </ActionContext>
  );
}
