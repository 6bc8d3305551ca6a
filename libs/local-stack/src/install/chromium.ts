import type { InstallOptions } from './cache';
import { ensurePackageInTurn } from './packages';
import { findChromium } from './system';

/** Gives the browser's path. */
export async function ensureChromium(options: InstallOptions = {}): Promise<string> {
  await ensurePackageInTurn('chromium', options);
  return findChromium() ?? ensureChromium(options);
}
