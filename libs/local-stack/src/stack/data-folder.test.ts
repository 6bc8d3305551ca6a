import { chmodSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../test-support/scratch';
import { claimDataFolder } from './data-folder';

const scratch = scratchFolder();

test('a new folder is private, hidden from git, and has one holder at a time', async () => {
  const dir = join(scratch.path, 'new', 'data');
  const claim = await claimDataFolder(dir);
  expect(statSync(dir).mode & 0o777).toBe(0o700);
  expect(readFileSync(join(dir, '.gitignore'), 'utf8')).toBe('*\n');
  await expect(claimDataFolder(dir)).rejects.toThrow('Another `flintwheel dev` is running');
  await claim.close();
  await (await claimDataFolder(dir)).close();
});

test("a folder with the user's own env file is refused", async () => {
  writeFileSync(join(scratch.path, 'env'), 'MINE=1');
  await expect(claimDataFolder(scratch.path)).rejects.toThrow('would be overwritten');
});

test('a folder that all users share is refused, and left as it was', async () => {
  chmodSync(scratch.path, 0o1777);
  await expect(claimDataFolder(scratch.path)).rejects.toThrow('Users share');
  expect(statSync(scratch.path).mode & 0o7777).toBe(0o1777);
  expect(readdirSync(scratch.path)).toEqual([]);
});

test('a path that is a file, or that Spark would split, is refused', async () => {
  writeFileSync(join(scratch.path, 'file'), '');
  await expect(claimDataFolder(join(scratch.path, 'file'))).rejects.toThrow('Cannot keep data in');
  await expect(claimDataFolder(join(scratch.path, 'a:b'))).rejects.toThrow('no colon or comma');
});
