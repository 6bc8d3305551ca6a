/** What the CLI and the console say about held rows. */
import type { HeldView } from './held-tables';
import type { JobView } from './runs';

export const introduceHeld = ({ tables }: HeldView): string =>
  tables.some(({ published }) => published)
    ? 'No reader sees these rows yet, but for those that are published.'
    : 'No reader sees these rows yet.';

export function placeOfHeld({ branch, folder, published }: HeldView['tables'][number]): string {
  if (published) return 'published';
  return branch === null ? `in the hidden folder ${folder} of the table's folder` : `on the branch ${branch}`;
}

export const howToQueryHeld = (runId: string, job: string, { statement }: HeldView): string =>
  `Query them with \`flintwheel sql --held ${runId} ${job}\`, or after \`${statement}\` at a prompt.`;

/** A sentence for each of the jobs that holds rows, on what the action does to those. */
export function fateOfHeld(action: 'waive' | 'cancel' | 'rerun', jobs: JobView[]): string[] {
  return jobs.flatMap(({ name, held, blocked }) => {
    const tables = held?.tables.filter(({ published }) => !published).map((table) => table.name) ?? [];
    const isBeingPublished = held?.publishing && !blocked;
    // A re-run is refused then.
    if (tables.length === 0 || (action === 'rerun' && isBeingPublished)) return [];
    const rows = `The rows that ${name} holds in ${tables.join(', ')} will be`;
    if (action === 'waive') return `${rows} published.`;
    return isBeingPublished
      ? `${rows} published if that has begun, and otherwise discarded.`
      : `${rows} discarded.`;
  });
}
