/** Real Chromium, for the console's tests and its benchmark. */
import { type Browser, chromium } from 'playwright-core';
import { ensureBuilt } from './product/build';
import { CHROMIUM, ensurePackageInTurn } from './stack/packages';

/** Builds the console, and installs Chromium, if either is needed. */
export async function launchBrowser(): Promise<Browser> {
  await Promise.all([ensurePackageInTurn(CHROMIUM), ensureBuilt(['console'])]);
  return chromium.launch({
    executablePath: CHROMIUM.find(),
    args: ['--disable-gpu', '--disable-quic'],
    // Users' browsers have it.
    ignoreDefaultArgs: ['--disable-back-forward-cache'],
  });
}
