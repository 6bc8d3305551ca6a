import type { JobView, RunView } from '@flintwheel/api';
import { useEffect } from 'react';
import { useLocation, useNavigate } from 'react-router';
import { useAddress } from '../../ui/hooks';
import { stateOfJob } from '../../ui/marks';

/** Which job is shown until one is chosen. */
const MOST_TELLING = ['unknown', 'gated', 'failed', 'running', 'checking', 'queued', 'waived'];

const mostTelling = (jobs: JobView[]) =>
  MOST_TELLING.flatMap((state) => jobs.find((job) => stateOfJob(job) === state) ?? [])[0] ?? jobs[0];

/**
 * The job and attempt on show, which are undefined if the address names one that the run lacks. Until a person
 * chooses them they follow the run. The address names them all the same, so that a copy of it opens on what
 * was seen: only the tab's own history knows that they follow.
 */
export function useShown({ jobs }: RunView) {
  const address = useAddress();
  const navigate = useNavigate();
  const follows = (useLocation().state ?? {}) as { job?: boolean; attempt?: boolean };
  const name = follows.job ? undefined : address.get('job');
  const number = follows.attempt ? undefined : address.get('attempt');
  const job = name === undefined ? mostTelling(jobs) : jobs.find((one) => one.name === name);
  const attempt =
    number === undefined ? job?.attempts.at(-1) : job?.attempts.find((one) => String(one.number) === number);

  const wanted = address.to({ job: name ?? job?.name, attempt: number ?? attempt?.number });
  const isInStep = wanted === address.to({});
  useEffect(() => {
    if (!isInStep)
      void navigate(wanted, {
        replace: true,
        state: { job: name === undefined, attempt: number === undefined },
      });
  }, [navigate, wanted, isInStep, name, number]);

  const lack = job
    ? number !== undefined && !attempt && `The job ${name} has no attempt ${number}.`
    : name !== undefined && `This run has no job ${name}.`;
  return { job, attempt, lack };
}
