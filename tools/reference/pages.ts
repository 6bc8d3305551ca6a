import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { commandsReference } from './commands';
import { fieldsReference, type Schema } from './fields';
import { settingsReference } from './settings';

const ROOT = join(__dirname, '../..');
const START = '<!-- `npm run docs` writes from here, out of the code. -->';
const END = '<!-- `npm run docs` writes up to here. -->';

const GENERATORS = {
  'settings.md': settingsReference,
  'commands.md': commandsReference,
  'fields.md': () =>
    fieldsReference(JSON.parse(readFileSync(join(ROOT, 'pipeline.schema.json'), 'utf8')) as Schema),
};

export const GENERATED_PAGES = Object.keys(GENERATORS) as (keyof typeof GENERATORS)[];

/** A page as it is, and as it should be. What stands outside its two markers is written by hand. */
export async function regenerate(page: keyof typeof GENERATORS) {
  const path = join(ROOT, 'docs/reference', page);
  const current = readFileSync(path, 'utf8');
  const [from, to] = [current.indexOf(START), current.indexOf(END)];
  if (from < 0 || to < from) throw new Error(`${path} needs the line ${START} and then the line ${END}`);
  const generated = await GENERATORS[page]();
  return {
    path,
    current,
    wanted: `${current.slice(0, from)}${START}\n\n${generated}\n\n${current.slice(to)}`,
  };
}
