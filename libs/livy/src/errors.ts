/** A call to Livy failed. It never has a `cause`: the HTTP library's errors carry the credentials. */
export class LivyError extends Error {
  override readonly name: string = 'LivyError';

  /** `status` is that of a reply which came, and was not the one that Livy should give. */
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

/** LIVY_URL or the clusters file is wrong. */
export class ClusterConfigError extends Error {
  override readonly name = 'ClusterConfigError';
  readonly problems: string[];

  constructor(...problems: string[]) {
    super(problems.join('\n'));
    this.problems = problems;
  }
}
