/** A job's output, as it is stored. A column that is bare text has no known type. */
export type StoredOutput = Record<string, { text: string; sparkType: string } | string | null>;

export const outputTexts = (output: StoredOutput): Record<string, string | null> =>
  Object.fromEntries(
    Object.entries(output).map(([name, cell]) => [
      name,
      typeof cell === 'string' ? cell : (cell?.text ?? null),
    ]),
  );

export const outputTypes = (output: StoredOutput): Record<string, string> =>
  Object.fromEntries(
    Object.entries(output).flatMap(([name, cell]) =>
      cell === null || typeof cell === 'string' ? [] : [[name, cell.sparkType]],
    ),
  );
