/** What a definition may hold is asked of its reader, never repeated in the importer. */
import { DefinitionError, readDefinition, type ReadOptions } from '@flintwheel/pipeline';

/** Each with its remedy. */
export function problemsOf(source: string, options: ReadOptions): string[] {
  try {
    readDefinition(source, options);
    return [];
  } catch (error) {
    if (!(error instanceof DefinitionError)) throw error;
    return error.problems.map(({ message, remedy }) => `${message} ${remedy}`);
  }
}

/** The first problem of a pipeline of one job, which has these fields. */
export function problemWith(job: object, pipeline: object = {}): string | undefined {
  const definition = { name: 'p', ...pipeline, jobs: { j: { file: '/j.py', ...job } } };
  return problemsOf(JSON.stringify(definition), { file: '' })[0];
}
