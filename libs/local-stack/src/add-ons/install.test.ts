import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findOnPath, findPython } from '../install/system';
import { StackRefusal } from '../refusal';
import { fetchWeed } from './install';

let dir: string;

beforeEach(() => {
  dir = mkdtempSync(join(tmpdir(), 'flintwheel-weed-'));
  // The cache takes its locks with Python.
  symlinkSync(findPython()!, join(dir, 'python3'));
  symlinkSync(findOnPath('sleep')!, join(dir, 'sleep'));
  jest.replaceProperty(process, 'env', { PATH: dir, XDG_CACHE_HOME: dir });
});

afterEach(() => {
  jest.restoreAllMocks();
  rmSync(dir, { recursive: true });
});

test("the machine's own weed is used", async () => {
  writeFileSync(join(dir, 'weed'), '', { mode: 0o755 });
  expect(await fetchWeed({})).toBe(join(dir, 'weed'));
});

test('with neither weed nor conda, the refusal says how to get it', async () => {
  const error = await fetchWeed({}).catch((refusal) => refusal);
  expect(error).toBeInstanceOf(StackRefusal);
  expect(error.message).toMatch(/Install SeaweedFS.*micromamba, mamba or conda/);
});
