// `npm run docs`: run it after a change to a setting, a command or pipeline.schema.json.
import { writeFileSync } from 'node:fs';
import { GENERATED_PAGES, regenerate } from './pages';

async function main(): Promise<void> {
  for (const page of GENERATED_PAGES) {
    const { path, wanted } = await regenerate(page);
    writeFileSync(path, wanted);
  }
}

void main();
