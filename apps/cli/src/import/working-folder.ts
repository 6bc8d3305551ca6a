/** Follows a script's `cd`. After one that only a shell could follow, the folder is unknown: null. */
import { posix } from 'node:path';
import { hasMark } from './draft';
import type { Word } from './shell-syntax';

/** `$(dirname "$0")`, where the script's files are looked for anyway. */
const OWN_FOLDER = /^\s*dirname\s+(--\s+)?"?\$(0|\{0\}|BASH_SOURCE|\{BASH_SOURCE(\[0\])?\})"?\s*$/;

export const CHANGES_FOLDER = /^(cd|pushd|popd)$/;

/** `args` are what the command's words after its name expand to, and `last` is the last of those words. */
export function folderAfter(folder: string | null, args: string[], last: Word = []): string | null {
  const [target = '', ...more] = args.filter((arg) => !/^(--|-[LP])$/.test(arg));
  const [piece] = last;
  if (more.length > 0) return null;
  if (piece?.kind === 'command' && OWN_FOLDER.test(piece.source)) {
    const below = target.slice(target.indexOf('\uFDD1') + 1);
    return /^(\/|$)/.test(below) && !hasMark(below) ? posix.join('.', below) : null;
  }
  if (/^$|^[-+~]|[*?]/.test(target) || hasMark(target)) return null;
  if (posix.isAbsolute(target)) return target;
  return folder === null ? null : posix.join(folder, target);
}
