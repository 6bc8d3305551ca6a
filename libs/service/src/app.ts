import express, { type Express } from 'express';
import { type Authenticator, noSuchRoute, wrongMethod } from './authenticator';
import type { Catalog } from './catalog';
import { answerHungRequests } from './hung-requests';
import { describeApi } from './openapi';
import { problemHandler } from './problems';
import type { Runtime } from './runtime';

/** Only the two probes and the `open` routes stand before the authenticator. */
export function createApp(
  name: string,
  service: Runtime & { authenticator: Authenticator },
  { open, guarded }: { open: Catalog; guarded: Catalog },
): Express {
  const app = express().disable('x-powered-by').disable('etag');
  app.get('/healthz', (_request, response) => void response.json({ status: 'ok' }));
  app.get('/readyz', (_request, response) => {
    const { outages = {}, ...readiness } = service.health.readiness();
    const shown = Object.entries(outages).map(
      ([name, { since, hangs }]) => [name, { since, hangs }] as const,
    );
    response
      .status(readiness.status === 'unavailable' ? 503 : 200)
      .json({ ...readiness, outages: Object.fromEntries(shown) });
  });
  app.all(['/healthz', '/readyz'], (request, response) => {
    throw wrongMethod(request, response, ['get']);
  });
  app.use(answerHungRequests(service.health));
  app.use(open.router, open.lookup, (request, response, next) => {
    const { allowed } = open.find(request, request.method.toLowerCase());
    if (allowed.length > 0) throw wrongMethod(request, response, allowed);
    next();
  });
  app.use(guarded.lookup, service.authenticator.admit, guarded.router);

  let description: string | undefined;
  app.get('/openapi.json', (_request, response) => {
    description ??= JSON.stringify(describeApi(name, { guarded: guarded.endpoints, open: open.endpoints }));
    response.type('json').send(description);
  });
  app.use((request) => {
    throw noSuchRoute(request);
  });
  return app.use(problemHandler(service));
}
