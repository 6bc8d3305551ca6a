/** Makes a job of a submission. */
import { FILE_LISTS } from '@flintwheel/pipeline';
import { type Draft, type Field, FIELDS, hasMark, type Submission } from './draft';
import { Passwords } from './passwords';
import { type Folders, placePath } from './paths';
import { problemWith } from './problems';
import { Templates } from './templates';

const MOVED_SECRET_PREFIX = 'spark.job.secret.';
const IN_PLACE_OF_SECRET = 'REMOVED';

/** Why a setting is left out, or nothing if it stays. */
function objectionTo(key: string, value: string): string | undefined {
  if (!key.startsWith('spark.')) return 'Spark ignores a setting that does not start with "spark.".';
  if (key === 'spark.master' || key === 'spark.submit.deployMode') return "Livy's own settings decide that.";
  if (key === 'spark.yarn.maxAppAttempts' && value !== '1')
    return 'YARN would start an attempt twice. Set `retries`.';
  if (key === 'spark.standalone.submit.waitAppCompletion' && value !== 'true')
    return 'The job would count as done once it had started.';
  return hasMark(key) || !accepts({ conf: { [key]: '' } })
    ? 'A job cannot have a setting of that name.'
    : undefined;
}

const accepts = (fields: object) => problemWith(fields) === undefined;

export class JobWriter {
  readonly templates: Templates;
  private readonly passwords: Passwords;

  constructor(
    private readonly draft: Draft,
    private readonly folders: Folders,
  ) {
    this.templates = new Templates(draft);
    this.passwords = new Passwords(draft);
  }

  write(submission: Submission): object {
    const { draft, passwords, templates } = this;
    const { line } = submission;
    const conf: Record<string, string> = {};
    const reference = (name: string) => `{{ secrets.${name} }}`;
    /** For a place that Spark's UI or `ps` shows. */
    const shown = (place: string, text: string) =>
      templates.of(text, line, (name) => {
        conf[MOVED_SECRET_PREFIX + name] = reference(name);
        draft.note(
          line,
          `A secret cannot stand in ${place}, which Spark shows, so ${IN_PLACE_OF_SECRET} stands there. Change the job to read the setting ${MOVED_SECRET_PREFIX}${name}.`,
        );
        return IN_PLACE_OF_SECRET;
      });
    const path = (text: string) =>
      shown('a path', placePath(passwords.inText(text), submission, this.folders, draft));

    const settings = new Map(submission.conf);
    const job: Record<string, unknown> = { file: path(submission.file) };
    for (const field of Object.keys(FIELDS) as Field[]) {
      const isCount = /Cores$|^num/.test(field);
      // Some JSON writers put a point into every number.
      const value = isCount ? submission.fields[field]?.replace(/\.0+$/, '') : submission.fields[field];
      if (!value?.trim()) continue;
      const key = FIELDS[field];
      const template = field === 'className' || !hasMark(value) ? shown(field, value) : undefined;
      if (field === 'className' || (template && accepts({ [field]: template }))) {
        job[field] = isCount ? Number(template) : template;
        if (key) settings.delete(key);
      } else if (key) {
        settings.set(key, value);
        draft.note(line, `${field} cannot be "${draft.show(value)}", so the setting ${key} has that value.`);
      } else {
        draft.note(
          line,
          `${field} cannot be "${draft.show(value)}", and is left out. Set it, or the job runs as Livy's own user.`,
        );
      }
    }

    const args = passwords.inArgs(submission.args).filter((arg) => {
      const isList = draft.unknownOf(arg)?.isList;
      if (isList)
        draft.note(
          line,
          `${draft.show(arg)} is left out, as it stands for any number of arguments. Add them to \`args\`.`,
        );
      return !isList;
    });
    if (args.length > 0) job.args = args.map((arg) => shown('args', arg));
    for (const list of FILE_LISTS) {
      const paths = submission.lists[list]?.filter((item) => item.trim() !== '') ?? [];
      if (paths.length > 0) job[list] = paths.map(path);
    }

    for (const [key, value] of settings) {
      const objection = objectionTo(key, value);
      if (objection) {
        draft.note(line, `The setting ${draft.show(key)} is left out. ${objection}`);
        continue;
      }
      const text = passwords.inSetting(key, value);
      const holdsSecrets = hasMark(text) && accepts({ conf: { [key]: reference('A') } });
      conf[key] = holdsSecrets ? templates.of(text, line, reference) : shown(key, text);
      if (key.endsWith('.keytab'))
        draft.note(line, `${key} is read on Livy's machine, and Spark refuses it beside a proxyUser.`);
    }
    return Object.keys(conf).length > 0 ? { ...job, conf } : job;
  }
}
