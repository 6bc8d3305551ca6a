// What the fenced blocks at the top of a page ask a reader to do.
import { allNodes, type MarkdownNode, openingOf } from './page';

export type Step =
  { kind: 'save'; name: string; content: string } | { kind: 'run'; script: string; prints: string };

/** A comment that holds only a file's name, such as `# daily.yaml` or `-- load.sql`. */
const FILE_COMMENT = /^(?:#|--|\/\/) *(\w[\w/.-]*\.\w+) *(?:\n|$)/;

export function exampleOf(page: MarkdownNode[]): Step[] {
  const blocks = allNodes(openingOf(page)).filter(({ type }) => type === 'code');
  return blocks.flatMap(({ lang, value = '' }, index): Step[] => {
    const name = FILE_COMMENT.exec(value)?.[1];
    if (name) return [{ kind: 'save', name, content: `${value}\n` }];
    if (lang !== 'sh') return [];
    const next = blocks[index + 1];
    return [{ kind: 'run', script: value, prints: (next?.lang === 'text' && next.value) || '' }];
  });
}

const linesOf = (text: string) => text.split('\n').map((line) => line.replace(/\s+/g, ' ').trim());

const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/**
 * The first line that a page shows and the command did not print. The lines must come in the page's order,
 * and others may come between them. `…` stands for any text, and runs of spaces count as one.
 */
export function firstMissingLine(shown: string, printed: string): string | undefined {
  let rest = linesOf(printed);
  for (const line of linesOf(shown).filter((text) => text !== '' && text !== '…')) {
    const pattern = new RegExp(`^${line.split('…').map(escaped).join('.*')}$`);
    const found = rest.findIndex((candidate) => pattern.test(candidate));
    if (found < 0) return line;
    rest = rest.slice(found + 1);
  }
  return undefined;
}
