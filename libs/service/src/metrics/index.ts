import type { Router } from 'express';
import type { Health } from '../health';
import { describeError, type Logger } from '../logger';
import { consumersIn, sampleHealth } from './health';
import { measureRequests } from './http';
import { sampleProcess } from './process';
import { Metrics } from './registry';

export { consumersIn, Metrics };

/** Call it before any route is added, so that it sees every request. */
export function serveMetrics(service: {
  metrics: Metrics;
  health: Health;
  log: Logger;
  selfGuarded: Router;
  api: Router;
}): void {
  const { metrics, health, log } = service;
  const { service: name } = log.defaultMeta as { service: string };
  sampleProcess(metrics);
  sampleHealth(metrics, health, name);
  service.selfGuarded.use(measureRequests(metrics, name));

  const lastCauses = new Map<string, string>();
  function noteFailure(source: string, error: unknown): void {
    const cause = describeError(error);
    if (health.blame(error) || lastCauses.get(source) === cause) return;
    lastCauses.set(source, cause);
    log.warn('some metrics could not be read', { source, cause });
  }
  service.api.get('/metrics', async (_request, response) => {
    const text = await metrics.scrape(noteFailure);
    response.set('Content-Type', metrics.contentType).end(text);
  });
}
