// A reader that found no steps, or took any output for the right one, would let every page pass.
import { exampleOf, firstMissingLine } from './example';
import { parseMarkdown } from './page';

const fenced = (language: string, text: string) => `\`\`\`${language}\n${text}\n\`\`\``;

test('an example is the files, commands and outputs before the first section', () => {
  const page = [
    '# Title',
    fenced('sql', '-- jobs/load.sql\nSELECT 1'),
    fenced('sh', '# nightly.sh\necho saved'),
    fenced('sh', '## no heading\nls'),
    'It prints:',
    fenced('text', 'nightly.sh'),
    fenced('sh', 'true'),
    '## Section',
    fenced('sh', 'false'),
  ];
  expect(exampleOf(parseMarkdown(page.join('\n\n')))).toEqual([
    { kind: 'save', name: 'jobs/load.sql', content: '-- jobs/load.sql\nSELECT 1\n' },
    { kind: 'save', name: 'nightly.sh', content: '# nightly.sh\necho saved\n' },
    { kind: 'run', script: '## no heading\nls', prints: 'nightly.sh' },
    { kind: 'run', script: 'true', prints: '' },
  ]);
});

test.each([
  ['JOB STATE\nload succeeded (2s)', undefined],
  ['Run … began\n…\nload   succeeded …', undefined],
  ['load succeeded …\nJOB STATE', 'JOB STATE'],
  ['JOB STATE\nJOB STATE', 'JOB STATE'],
  ['load succeeded', 'load succeeded'],
  ['Run ... began', 'Run ... began'],
])('of the lines %j, the first that was not printed is %j', (shown, missing) => {
  expect(firstMissingLine(shown, 'Run 7f3 began\n\nJOB   STATE\nload  succeeded (2s)\n')).toBe(missing);
});
