// The form of the manual. examples.slow.test.ts runs what its pages show.
import { execFileSync } from 'node:child_process';
import { projectRoot } from '@flintwheel/service';
import { exampleOf } from './example';
import { anchorsOf, linksIn, resolves } from './links';
import { manualPages, openingOf, parseMarkdown, readPage } from './page';

/** Also those that are not committed yet, but none that Git ignores. */
const markdownFiles = execFileSync(
  'git',
  ['ls-files', '--cached', '--others', '--exclude-standard', '*.md'],
  {
    cwd: projectRoot(),
    encoding: 'utf8',
  },
)
  .trimEnd()
  .split('\n');

test.each(manualPages())('%s opens with a title, a paragraph and an example to run', (path) => {
  const page = readPage(path);
  expect(openingOf(page).slice(0, 2)).toMatchObject([{ type: 'heading', depth: 1 }, { type: 'paragraph' }]);
  expect(exampleOf(page).map(({ kind }) => kind)).toContain('run');
});

test.each(markdownFiles)('the links of %s resolve', (path) => {
  const broken = linksIn(readPage(path), path).filter((link) => !resolves(link));
  expect(broken.map(({ url }) => url)).toEqual([]);
});

test("the README's table lists every page", () => {
  const tables = readPage('README.md').filter(({ type }) => type === 'table');
  const listed = linksIn(tables, 'README.md').map(({ file }) => file);
  expect(manualPages().filter((path) => !listed.includes(path))).toEqual([]);
});

test('a link to a missing file or heading does not resolve', () => {
  const page = parseMarkdown('[a](../README.md#limits) [b](../README.md#no-such) ![c](no-such.png) `[d](x)`');
  expect(linksIn(page, 'docs/page.md').map(resolves)).toEqual([true, false, false]);
});

test("anchors are GitHub's", () => {
  const page = parseMarkdown("# A job's `log` (check-ins)\n## HTTP\n```sh\n# comment\n```\n## HTTP");
  expect(anchorsOf(page)).toEqual(['a-jobs-log-check-ins', 'http', 'http-1']);
});
