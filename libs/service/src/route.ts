import type { Endpoint } from '@flintwheel/api/endpoint';
import type { Request, RequestHandler, Response, Router } from 'express';
import type { z } from 'zod';
import { recordOf } from './authenticator';
import { Catalog } from './catalog';
import { jsonReader } from './json-body';
import { parseRequest } from './refusal';

const PARTS = ['params', 'query', 'body'] as const;
export type Validated<E> = { [Part in (typeof PARTS)[number] & keyof E]: z.output<E[Part]> };

const readJson = jsonReader();

/**
 * Serves an endpoint: its role is checked, a changing call goes on the record, and /openapi.json lists
 * it. The `readers` run first, for a body that is no JSON; the handler gets validated input.
 */
export function route<E extends Endpoint>(
  router: Router,
  endpoint: E,
  handler: (input: Validated<E>, request: Request, response: Response) => Promise<z.output<E['response']>>,
  ...readers: RequestHandler[]
): void {
  Catalog.of(router).add(endpoint);
  router[endpoint.method](
    endpoint.path,
    ...readers,
    ...(endpoint.body ? [readJson] : []),
    async (request, response) => {
      const input = PARTS.flatMap((part) => {
        const schema = endpoint[part];
        return schema ? [[part, parseRequest(schema, request[part])]] : [];
      });
      const record = recordOf(request);
      await record?.begin();
      // It was answered while Postgres hung, so nobody waits for it any more.
      if (response.headersSent) return record?.end(response.statusCode);
      response.status(endpoint.status ?? 200);
      const reply = await handler(Object.fromEntries(input) as Validated<E>, request, response);
      if (!response.headersSent) response.json(reply);
      record?.end(response.statusCode, reply);
    },
  );
}
