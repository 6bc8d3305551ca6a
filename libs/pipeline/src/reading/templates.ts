import type { TableCheck } from '@flintwheel/checks';
import { formatCount, LIMITS } from '../limits';
import { mapCheckTexts } from '../templates/check-texts';
import { countTags, hasLiquid } from '../templates/liquid';
import { isConstant, reachOf, type Names } from '../templates/reach';
import { EMPTY_SCOPE, Renderer } from '../templates/renderer';
import type { Path, Source } from './source';
import { judgeCheckSql, judgeScript } from './sql-rules';
import { type Finding, judgeTemplate, type Place, type Verdict } from './template-rules';

/** Checks the templates of one file, and reports what is wrong at its place. */
export class Templates {
  private readonly verdicts = new Map<string, Verdict>();
  private readonly constants: Renderer;
  private tags = 0;

  constructor(
    private readonly source: Source,
    readonly names: Names,
  ) {
    this.constants = new Renderer(names, EMPTY_SCOPE);
  }

  judge(text: string, place: Place): Verdict {
    const key = `${place} ${text}`;
    let verdict = this.verdicts.get(key);
    if (!verdict) {
      this.limitTags(text);
      this.verdicts.set(key, (verdict = judgeTemplate(this.names, text, place)));
    }
    return verdict;
  }

  private limitTags(text: string): void {
    if ((this.tags += countTags(text)) <= LIMITS.fileTags) return;
    this.source.reportKey([], {
      message: `The file's different templates have more than ${formatCount(LIMITS.fileTags)} tags in all.`,
      remedy: 'Put what they share in vars, or split the pipeline.',
    });
    this.source.throwIfProblems();
  }

  check(path: Path, text: string, place: Place): Verdict {
    const verdict = this.judge(text, place);
    this.report(path, text, verdict.findings);
    return verdict;
  }

  /** For a SQL job, whose `conf` may give it variables. */
  judgeScript(text: string, confKeys: string[]): Verdict {
    const verdict = this.judge(text, 'script');
    return { ...verdict, findings: [...verdict.findings, ...judgeScript(this.names, text, confKeys)] };
  }

  report(path: Path, text: string, findings: Finding[]): void {
    for (const { offset, ...complaint } of findings) {
      this.source.report(path, complaint, text.slice(offset, offset + 30).split(/["\\\n]/)[0]);
    }
  }

  /** Adds the jobs whose output the checks read to `outputs`. */
  checkChecks(path: Path, checks: TableCheck[], outputs: Set<string>): TableCheck[] {
    return mapCheckTexts(checks, (text, inner, isSql) => {
      const verdict = this.check([...path, ...inner], text, isSql ? 'sql' : 'job');
      if (isSql) this.report([...path, ...inner], text, judgeCheckSql(this.names, text));
      for (const job of verdict.jobs) outputs.add(job);
      return verdict.template;
    });
  }

  /** The text of a template that no run can change, or else undefined. */
  constantText(path: Path, text: string): string | undefined {
    if (!hasLiquid(text)) return text;
    if (this.judge(text, 'constant').findings.length > 0 || !isConstant(reachOf(this.names, text)))
      return undefined;
    try {
      return this.constants.render('the template', text);
    } catch (error) {
      const isReported = this.source.problemCount > 0 && this.constants.blamesVar(error);
      if (!isReported) this.source.report(path, { message: (error as Error).message, remedy: 'Correct it.' });
      return undefined;
    }
  }

  /** For `readFields`: fills in vars at once, in all fields but those that wait for a run. */
  fillAllBut(...later: string[]): (path: Path, value: unknown) => unknown {
    const fill = (path: Path, value: unknown): unknown => {
      if (Array.isArray(value)) {
        const items = value.map((item, index) => fill([...path, index], item));
        return items.includes(undefined) ? undefined : items;
      }
      if (typeof value !== 'string' || !hasLiquid(value)) return value;
      this.check(path, value, 'constant');
      return this.constantText(path, value);
    };
    return (path, value) => (later.includes(String(path.at(-1))) ? value : fill(path, value));
  }
}
