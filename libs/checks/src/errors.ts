/** The rule cannot be judged as it is written. Its outcome is `error`; other rules go on. */
export class RuleError extends Error {
  override name = 'RuleError';

  /** `withoutData` says the same with nothing that was read from files, not even a column's name. */
  constructor(
    message: string,
    readonly withoutData?: string,
  ) {
    super(message);
  }

  /** For a problem that quotes nothing from the data. */
  static plain(problem: string): RuleError {
    return new RuleError(problem, problem);
  }
}

/** Spark accepted the rule and then failed on the data, so the cause may quote a value. */
export class RowError extends RuleError {
  override name = 'RowError';
}

/** Something that Spark depends on is away. It says nothing about the data: run the checks again. */
export class OutageError extends Error {
  override name = 'OutageError';
}

/** An outage that the data may have caused, such as a lost executor. It is worth only a few tries. */
export class Setback extends OutageError {
  override name = 'Setback';
}

/** Lets a caller go on after a `RuleError`, and only after that. */
export async function orRuleError<T>(work: () => Promise<T>): Promise<T | RuleError> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof RuleError) return error;
    throw error;
  }
}
