/** What the dialog for one job and the dialog for a whole group have in common. */
import {
  type ApiClient,
  type AttentionItem,
  recheckJob,
  rerun,
  resolveJob,
  waiveChecks,
} from '@flintwheel/api';
import { Field } from '../ui/controls';
import type { JobVerb } from './action';

const OUTCOMES = {
  succeeded: 'Its data is there. Its checks run, and then the jobs after it.',
  failed: 'It is not retried, and the jobs that need its success are skipped.',
  retry: 'A new attempt starts. If the old one still runs, both write.',
};
type Outcome = keyof typeof OUTCOMES;

export interface Choices {
  outcome?: Outcome;
  reason?: string;
}

export const EFFECTS: Record<JobVerb, string> = {
  rerun:
    'A new run starts from the job that went wrong, on the latest version, and keeps the successes before it.',
  recheck: 'The data is checked again as it is now, on the latest rules. The job does not run again.',
  waive: 'The data goes through although it failed its checks. Your reason stays on record.',
  resolve: 'Nobody knows what became of the attempt. Look at the cluster or at the data before you choose.',
};

export const isChosen = (verb: JobVerb, { outcome, reason }: Choices): boolean =>
  verb === 'resolve' ? outcome !== undefined : verb !== 'waive' || Boolean(reason?.trim());

export async function actOnJob(
  api: ApiClient,
  verb: JobVerb,
  { runId: id, job, attempt, checkRound }: Pick<AttentionItem, 'runId' | 'job' | 'attempt' | 'checkRound'>,
  { outcome, reason = '' }: Choices,
): Promise<void> {
  const params = { id, job: job ?? '' };
  if (verb === 'rerun')
    await api.call(rerun, {
      params,
      body: { ...(job ? { from: job } : { onlyFailed: true }), ifLatest: true },
    });
  else if (verb === 'recheck') await api.call(recheckJob, { params });
  else if (verb === 'waive') await api.call(waiveChecks, { params, body: { reason, round: checkRound } });
  else if (outcome) await api.call(resolveJob, { params, body: { outcome, attempt } });
}

interface ChoicesProps {
  verb: JobVerb;
  choices: Choices;
  onChange: (choices: Choices) => void;
}

export function JobChoices({ verb, choices, onChange }: ChoicesProps) {
  if (verb === 'waive') {
    return (
      <Field
        label="Why may the data pass?"
        maxLength={1000}
        value={choices.reason ?? ''}
        onChange={(reason) => onChange({ reason })}
      />
    );
  }
  if (verb !== 'resolve') return null;
  return (
    <fieldset>
      <legend>Resolve as</legend>
      {(Object.keys(OUTCOMES) as Outcome[]).map((outcome) => (
        <label key={outcome} className="choice">
          <input
            type="radio"
            name="outcome"
            required
            checked={choices.outcome === outcome}
            onChange={() => onChange({ outcome })}
          />
          <span>
            <strong>{outcome}</strong> <span className="muted">{OUTCOMES[outcome]}</span>
          </span>
        </label>
      ))}
    </fieldset>
  );
}
