/** Livy keeps only the last lines of a log, in sections that each grow, so new lines are not simply at the end. */
const HEADING = /^(stdout|stderr|\w+ Diagnostics): *$/;

function sectionsOf(lines: string[]): Map<string, string[]> {
  let section: string[] = [];
  const sections = new Map([['', section]]);
  for (const line of lines) {
    if (!HEADING.test(line) || sections.has(line.trim())) section.push(line);
    else {
      // Livy puts an empty line before each heading.
      if (section.at(-1) === '') section.pop();
      sections.set(line.trim(), (section = []));
    }
  }
  return sections;
}

/** What follows the longest end of `before` that `now` begins with. Its first line may have lost its beginning. */
function after(before: string[], now: string[]): string[] {
  const overlapsFrom = (first: string, start: number) =>
    (start === before.length - 1 ? first === now[0] : first.endsWith(now[0] ?? '')) &&
    before.every((line, index) => index <= start || line === now[index - start]);
  const start = before.findIndex(overlapsFrom);
  return start < 0 ? now : now.slice(before.length - start);
}

export function newLines(before: string[], now: string[]): string[] {
  const earlier = sectionsOf(before);
  return [...sectionsOf(now)].flatMap(([heading, lines]) => after(earlier.get(heading) ?? [], lines));
}
