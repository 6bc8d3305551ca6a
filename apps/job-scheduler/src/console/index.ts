import type { Scheduler } from '../scheduler';
import { serveAttention } from './attention';
import { guardBrowsers } from './browser-guard';
import { serveConsoleFiles } from './files';
import { serveGrid } from './grid';
import { serveOutlines } from './pipelines';
import { serveQuality } from './quality';
import { serveRunContext } from './runs';
import { serveSignIn } from './sign-in';
import { serveSystem } from './system';

/** The web console's files, and the endpoints that only it needs. */
export function serveConsole(scheduler: Scheduler): void {
  const { selfGuarded } = scheduler.service;
  selfGuarded.use(guardBrowsers);
  serveConsoleFiles(selfGuarded);
  serveSignIn(scheduler);
  serveAttention(scheduler);
  serveOutlines(scheduler);
  serveGrid(scheduler);
  serveRunContext(scheduler);
  serveQuality(scheduler);
  serveSystem(scheduler);
}
