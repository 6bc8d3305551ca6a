/** What the dialog for one job and the dialog for a whole group have in common. */
import {
  type AttentionItem,
  dismissFailure,
  recheckJob,
  rerun,
  resolveJob,
  waiveChecks,
} from '@flintwheel/api';
import type { JobVerb } from './action';
import type { Caller } from './keyed';

const OUTCOMES = {
  succeeded: 'Its data is there. Its checks run, and then the jobs after it.',
  failed: 'It is not retried, and the jobs that need its success are skipped.',
  retry: 'A new attempt starts. If the old one still runs, both write.',
};
export type Outcome = keyof typeof OUTCOMES;

const OUTCOMES_WHILE_CANCELLING: Partial<typeof OUTCOMES> = {
  succeeded: 'Its data is there. Nothing more starts.',
  failed: 'It has not done its work. Nothing more starts.',
};

export const EFFECTS: Record<JobVerb, string> = {
  rerun:
    "A new run starts on the latest version. It keeps the jobs that succeeded in the partition's latest run, up to the one that went wrong. Any rows that a job still holds back are discarded.",
  recheck: 'The data is checked again as it is now, on the latest rules. The job does not run again.',
  waive:
    'The data goes through although it failed its checks, and any rows that are held back are published. Your name and reason stay on record.',
  resolve: 'Nobody knows what became of the attempt. Look at the cluster or at the data before you choose.',
  dismiss:
    'The failure needs attention no longer. The data stays as it is, and whatever waits for it goes on waiting.',
};

export const QUESTIONS: Partial<Record<JobVerb, string>> = {
  waive: 'Why may the data pass?',
  dismiss: 'Why does it no longer matter?',
};

export type Target = Pick<AttentionItem, 'runId' | 'job' | 'attempt' | 'checkRound'> & { plan?: string };

export async function actOnJob(
  api: Caller,
  verb: JobVerb,
  { runId: id, job, attempt, checkRound: round, plan }: Target,
  { outcome, reason }: { outcome?: Outcome; reason: string },
): Promise<void> {
  const params = { id, job: job ?? '' };
  if (verb === 'rerun')
    await api.call(rerun, {
      params,
      body: { from: job ?? undefined, onlyFailed: true, ifLatest: true, plan, reason },
    });
  else if (verb === 'dismiss') await api.call(dismissFailure, { params, body: { reason } });
  else if (verb === 'recheck') await api.call(recheckJob, { params, body: { reason, round } });
  else if (verb === 'waive') await api.call(waiveChecks, { params, body: { reason, round } });
  else if (outcome) await api.call(resolveJob, { params, body: { outcome, attempt, reason } });
}

interface OutcomeProps {
  chosen: Outcome | undefined;
  /** No attempt starts in a run that has been cancelled. */
  cancelling: boolean;
  onChange: (outcome: Outcome) => void;
}

export const OutcomeChoice = ({ chosen, cancelling, onChange }: OutcomeProps) => (
  <fieldset>
    <legend>
      {cancelling ? 'The run is being cancelled, and ends once you resolve this as' : 'Resolve as'}
    </legend>
    {Object.entries(cancelling ? OUTCOMES_WHILE_CANCELLING : OUTCOMES).map(([outcome, effect]) => (
      <label key={outcome} className="choice">
        <input
          type="radio"
          name="outcome"
          required
          checked={chosen === outcome}
          onChange={() => onChange(outcome as Outcome)}
        />
        <span>
          <strong>{outcome}</strong> <span className="muted">{effect}</span>
        </span>
      </label>
    ))}
  </fieldset>
);
