/** Describes a service in OpenAPI 3.1, from the schemas that its requests are validated with. */
import { type Endpoint, leastRole } from '@flintwheel/api/endpoint';
import { z } from 'zod';

type Json = Record<string, unknown>;

const problemSchema = z.looseObject({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  detail: z.string().describe('The cause and the remedy'),
});

const dependencyState = z.enum(['starting', 'up', 'down']);
const readinessSchema = z.object({
  status: z.enum(['ok', 'degraded', 'unavailable']),
  dependencies: z.record(z.string(), dependencyState),
  details: z.record(z.string(), z.unknown()),
  outages: z.record(z.string(), z.object({ since: z.string(), hangs: z.boolean().optional() })),
});

const PROBLEMS = {
  400: 'The request is wrong',
  401: 'The token is missing, wrong, expired or revoked',
  403: "The token's role is too low",
  404: 'Something that the request names does not exist',
  409: 'The present state does not allow it',
  413: 'The body is too large',
  415: "The body's charset or encoding is not known",
  422: 'The request is well formed, and cannot be granted as it stands',
  503: 'Something that Flintwheel needs is down. The same request may work shortly',
};

function jsonSchemaOf(schema: z.ZodType, io: 'input' | 'output'): Json {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io, unrepresentable: 'any' });
  return rest;
}

const jsonReply = (description: string, schema: z.ZodType) => ({
  description,
  content: { 'application/json': { schema: jsonSchemaOf(schema, 'output') } },
});

function parametersOf(place: 'path' | 'query', schema: z.ZodType | undefined): Json[] {
  const object: { properties?: Json; required?: string[] } = schema ? jsonSchemaOf(schema, 'input') : {};
  return Object.entries(object.properties ?? {}).map(([name, property]) => ({
    name,
    in: place,
    required: place === 'path' || (object.required?.includes(name) ?? false),
    schema: property,
  }));
}

function requestBodyOf({ body, rawBody }: Endpoint): Json | undefined {
  if (body) {
    const content = { 'application/json': { schema: jsonSchemaOf(body, 'input') } };
    // A missing body is read as an empty object.
    return { required: !body.safeParse({}).success, content };
  }
  if (rawBody === undefined) return undefined;
  const schema = rawBody.endsWith('yaml') ? { type: 'object' } : { type: 'string', format: 'binary' };
  return { required: true, content: { [rawBody]: { schema } } };
}

function problemsOf(endpoint: Endpoint): (keyof typeof PROBLEMS)[] {
  const hasBody = endpoint.body !== undefined || endpoint.rawBody !== undefined;
  const hasInput = hasBody || endpoint.params !== undefined || endpoint.query !== undefined;
  return [
    ...([401, 403, 503] as const),
    ...(hasInput ? ([400, 404, 409] as const) : []),
    ...(hasBody ? ([413, 415] as const) : []),
    ...(endpoint.method === 'get' ? [] : ([422] as const)),
  ];
}

/** `post /v1/runs/:id/cancel` is `postRunsByIdCancel`. */
const operationIdOf = ({ method, path }: Endpoint): string =>
  method +
  path
    .replace(/^\/v1/, '')
    .replaceAll(':', 'by-')
    .replace(/\W+(\w?)/g, (_match, initial: string) => initial.toUpperCase());

function operationOf(endpoint: Endpoint, guarded: boolean): Json {
  const { summary, path, params, query, headers = {}, attempt, status = 200, response } = endpoint;
  const problems = problemsOf(endpoint).map((code) => [code, { $ref: `#/components/responses/${code}` }]);
  return {
    operationId: operationIdOf(endpoint),
    summary,
    tags: [path.split('/')[2] ?? 'service'],
    security: guarded ? [{ token: [leastRole(endpoint)] }, ...(attempt ? [{ attemptToken: [] }] : [])] : [],
    parameters: [
      ...parametersOf('path', params),
      ...parametersOf('query', query),
      ...Object.entries(headers).map(([name, description]) => ({
        name,
        in: 'header',
        description,
        schema: { type: 'string' },
      })),
    ],
    requestBody: requestBodyOf(endpoint),
    responses: {
      [status]: jsonReply('Done', response),
      ...(Object.fromEntries(problems) as Json),
      431: { description: 'The URL and the headers have more than 64 KiB' },
    },
  };
}

const probe = (operationId: string, summary: string, responses: Json) => ({
  get: { operationId, summary, tags: ['service'], security: [], responses },
});

export function describeApi(title: string, endpoints: { guarded: Endpoint[]; open: Endpoint[] }): Json {
  const paths: Record<string, Json> = {
    '/healthz': probe('getHealth', 'Whether the process answers', {
      200: jsonReply('It does', z.object({ status: z.literal('ok') })),
    }),
    '/readyz': probe('getReadiness', 'Whether the service can work', {
      200: jsonReply('It can', readinessSchema),
      503: jsonReply('Something vital is down', readinessSchema),
    }),
  };
  for (const endpoint of [...endpoints.guarded, ...endpoints.open]) {
    const item = (paths[endpoint.path.replace(/:(\w+)/g, '{$1}')] ??= {});
    item[endpoint.method] = operationOf(endpoint, endpoints.guarded.includes(endpoint));
  }
  const content = { 'application/problem+json': { schema: { $ref: '#/components/schemas/Problem' } } };
  return {
    openapi: '3.1.0',
    info: { title: `Flintwheel ${title}`, version: '1' },
    paths,
    components: {
      schemas: { Problem: jsonSchemaOf(problemSchema, 'output') },
      responses: Object.fromEntries(
        Object.entries(PROBLEMS).map(([code, description]) => [code, { description, content }]),
      ),
      securitySchemes: {
        token: {
          type: 'http',
          scheme: 'bearer',
          description:
            'FLINTWHEEL_TOKEN, a named token or an OIDC token. Each operation names the least role that may call it: viewer, operator or admin.',
        },
        attemptToken: {
          type: 'http',
          scheme: 'bearer',
          description: "A job's spark.flintwheel.token. It opens that attempt and its session.",
        },
      },
    },
  };
}
