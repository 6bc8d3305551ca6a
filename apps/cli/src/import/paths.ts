/** spark-submit reads a path with no scheme from its own disk, where Livy looks on the cluster. */
import { posix, relative, resolve } from 'node:path';
import { withoutAlias } from '@flintwheel/pipeline';
import { isFile } from '../definitions/files';
import { type Draft, hasMark, type Submission } from './draft';

export interface Folders {
  /** Where the pipeline's file will be. */
  output: string;
  /** Where the imported file is. */
  input: string;
}

/** A relative path becomes a local one, which `apply` uploads, only if the file is there. */
export function placePath(
  path: string,
  { folder, line }: Submission,
  folders: Folders,
  draft: Draft,
): string {
  if (/^(\/|file:)/.test(path) && folder !== undefined) {
    draft.note(
      line,
      `Livy looks for ${draft.show(path)} on the cluster, not on this machine. To upload it, put it beside the pipeline and start its path with ./`,
    );
  }
  if (/^([a-z][a-z\d+.-]*:|\/|\uFDD0)/i.test(path)) return path;

  if (folder === null) {
    draft.note(
      line,
      `Only a shell knows in which folder ${draft.show(path)} lies, so Livy looks for it on the cluster. To upload it, write its path from the pipeline's folder, starting with ./`,
    );
    // With ./ or ../ before it, `apply` would upload whichever file has that path here.
    return path.replace(/^(\.\.?\/+)+/, '');
  }

  const file = withoutAlias(path);
  const alias = path.slice(file.length);
  const isPlain = folder !== undefined && !hasMark(path) && !/\{[{%]/.test(path);
  const found =
    isPlain && [folders.input, folders.output].map((base) => resolve(base, folder, file)).find(isFile);
  if (found) return relative(folders.output, found).replace(/^(?!\.\.\/)/, './') + alias;
  if (folder === undefined && !/^\.\.?\//.test(path)) return path;

  const written = posix.join(folder ?? '.', file);
  draft.note(
    line,
    `There is no file ${draft.show(path)} here, so Livy looks for it on the cluster. To upload it, put it beside the pipeline and start its path with ./`,
  );
  return (/^(\.\.?\/|-)/.test(written) ? resolve(folders.input, written) : written) + alias;
}
