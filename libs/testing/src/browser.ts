/** Real Chromium, for the console's tests and its benchmark. */
import { ensureChromium } from '@flintwheel/local-stack';
import { type Browser, chromium } from 'playwright-core';
import { ensureBuilt } from './product/build';

/** Builds the console, and installs Chromium, if either is needed. */
export async function launchBrowser(): Promise<Browser> {
  const [executablePath] = await Promise.all([ensureChromium(), ensureBuilt(['console'])]);
  return chromium.launch({
    executablePath,
    args: ['--disable-gpu', '--disable-quic'],
    // Users' browsers have it.
    ignoreDefaultArgs: ['--disable-back-forward-cache'],
  });
}
