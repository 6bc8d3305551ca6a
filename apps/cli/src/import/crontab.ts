/** Reads the times of crontab lines, and makes a schedule of them where one means the same. */
import { eitherDayWarning } from '@flintwheel/pipeline';
import type { Draft, Submission } from './draft';
import { problemWith } from './problems';
import type { Word } from './shell-syntax';

const NICKNAME = /^@[a-z]+$/;
const FIVE_FIELDS = /^[\d*~][\d*/,~-]*( [\w*/,~#?-]+){4}$/;

/** The words with which a crontab line begins; none for any other command. */
export function timesOf(words: Word[]): string[] {
  const texts = words
    .slice(0, 5)
    .map((word) => word.map((piece) => (piece.kind === 'text' ? piece.text : '$')).join(''));
  if (NICKNAME.test(texts[0] ?? '')) return texts.slice(0, 1);
  return FIVE_FIELDS.test(texts.join(' ')) ? texts : [];
}

export function scheduleOf(submissions: Submission[], params: object, draft: Draft): object | undefined {
  const first = submissions.find(({ schedule }) => schedule);
  if (!first?.schedule) return undefined;
  const { line, schedule } = first;
  const isShared = submissions.every((other) => JSON.stringify(other.schedule) === JSON.stringify(schedule));
  const objection = isShared
    ? (problemWith({}, { params, schedule }) ?? eitherDayWarning(schedule.cron))
    : 'The commands run at different times, and a pipeline has one schedule. Import each line on its own.';
  if (objection) {
    draft.note(line, `The crontab's times, "${schedule.cron}", are left out of \`schedule\`. ${objection}`);
    return undefined;
  }
  if (!schedule.timezone)
    draft.note(
      line,
      "The schedule is in UTC, and a crontab in its machine's zone. If that is another, add `timezone`.",
    );
  return schedule;
}
