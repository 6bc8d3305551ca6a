// Lets work other than checks reach a job's tables, in sessions that see them as its checks do.
import { orRuleError, RuleError } from '../errors';
import { failureOf, lacksClass, type Query, Spark } from '../spark';
import { enter } from './enter';
import { planSittings, type RanJob, type Sitting } from './sittings';

export interface Refused {
  error: string;
}

/** Acts in the session that sees a table. Throws OutageError or Setback where trying again may help. */
export type Visit<Session> = <Answer extends object>(
  table: string,
  act: (session: Session) => Promise<Answer | Refused>,
) => Promise<Answer | Refused>;

export interface VisitOptions<Session> {
  withSession: <T>(
    conf: Record<string, string>,
    use: (session: Session, query: Query) => Promise<T>,
  ) => Promise<T>;
  /** Makes a refusal of what would be a `Setback`. */
  isLastTry: boolean;
}

interface Opened<Session> {
  sitting: Sitting;
  session: Session;
  /** What the session lacks of its job's, or why no table can be reached in it. */
  entered: string[] | RuleError;
  missesClass: boolean;
}

class NeedsJars extends Error {}

const isRefused = (answer: object): answer is Refused => 'error' in answer;

/** `work` begins again, in sessions with more of the job's jars, for as long as Spark misses a class. */
export async function visitTables<Session, Result>(
  job: RanJob | undefined,
  tables: string[],
  { withSession, isLastTry }: VisitOptions<Session>,
  work: (visit: Visit<Session>) => Promise<Result>,
): Promise<Result> {
  const sittings = planSittings(
    tables.map((table) => ({ table })),
    job,
  );

  const visitIn =
    (opened: Opened<Session>[]): Visit<Session> =>
    async (table, act) => {
      const found = opened.find(({ sitting }) => sitting.checks.includes(tables.indexOf(table)));
      if (!found) throw new Error(`No session was opened for ${table}.`);
      const { sitting, session, entered, missesClass } = found;
      const answer = entered instanceof RuleError ? { error: entered.message } : await act(session);
      if (!isRefused(answer)) return answer;
      if ((missesClass || lacksClass(answer.error)) && sitting.jarLists.length > 1) {
        sitting.jarLists.shift();
        throw new NeedsJars();
      }
      if (entered instanceof RuleError) return answer;
      const failure = failureOf(answer.error, isLastTry);
      if (!(failure instanceof RuleError)) throw failure;
      return { error: [failure.message, ...entered].join('; ') };
    };

  function openRest(opened: Opened<Session>[]): Promise<Result> {
    const sitting = sittings[opened.length];
    if (!sitting) return work(visitIn(opened));
    return withSession(sitting.view.conf, async (session, query) => {
      const spark = new Spark(query, {}, isLastTry);
      const entered = await orRuleError(() => enter(spark, sitting.view, sitting.jarLists[0] ?? []));
      return openRest([...opened, { sitting, session, entered, missesClass: spark.missesClass }]);
    });
  }

  for (;;) {
    try {
      return await openRest([]);
    } catch (error) {
      if (!(error instanceof NeedsJars)) throw error;
    }
  }
}
