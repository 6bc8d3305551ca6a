import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '@flintwheel/service';

/** The fenced blocks of one language on a page of the manual. */
export function blocksOf(page: string, language: string): string[] {
  const text = readFileSync(join(projectRoot(), 'docs', page), 'utf8');
  return [...text.matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, 'gm'))].map(
    ([, block]) => block,
  );
}

/** Runs the script, the checks and the SQL job of docs/getting-started/first-pipeline.md. `flintwheel` gives a command's output. */
export async function expectFirstPipelineToRun(
  dir: string,
  flintwheel: (...args: string[]) => Promise<string>,
): Promise<void> {
  const definition = blocksOf('getting-started/first-pipeline.md', 'yaml')
    .join('')
    .replace('max: 99', 'max: 100');
  writeFileSync(join(dir, 'count.py'), blocksOf('getting-started/first-pipeline.md', 'python')[0]);
  writeFileSync(join(dir, 'pipeline.yaml'), definition);
  await flintwheel('run', 'pipeline.yaml', '-p', 'date=2026-12-30', '--wait');
  expect(JSON.parse(await flintwheel('status', 'hello', '--json'))).toMatchObject({
    state: 'succeeded',
    jobs: [
      // Outside YARN, only the job kit knows an application's id.
      {
        name: 'count',
        attempts: [{ appId: expect.any(String) }],
        checks: { rules: [{ outcome: 'pass' }, { outcome: 'pass' }] },
      },
      { name: 'total', output: { total: expect.stringMatching(/^5050$/) } },
    ],
  });
}

/** The scheduler reads the page and its script from files beside its bundle. */
export async function expectConsoleAt(url: string): Promise<void> {
  const page = await (await fetch(url, { headers: { accept: 'text/html' } })).text();
  const script = await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)[1], url));
  expect([script.status, script.headers.get('content-type')]).toEqual([
    200,
    expect.stringContaining('javascript'),
  ]);
}
