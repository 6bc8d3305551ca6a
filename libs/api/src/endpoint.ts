import { z } from 'zod';

/** Each may do all that the ones before it may. */
export const ROLES = ['viewer', 'operator', 'admin'] as const;
export type Role = (typeof ROLES)[number];

/** One HTTP operation. The server validates with it, and the client is typed by it. */
export interface Endpoint {
  method: 'get' | 'post' | 'put' | 'delete';
  /** In express's form, such as `/v1/runs/:id`. */
  path: string;
  summary: string;
  /** The least role that may call it. By default a viewer may GET, and all else takes an operator. */
  role?: Role;
  /** The path parameter that names an attempt whose own token may call it too. */
  attempt?: string;
  /** Optional request headers, each with what it does. */
  headers?: Record<string, string>;
  params?: z.ZodType;
  query?: z.ZodType;
  /** A JSON body. */
  body?: z.ZodType;
  /** The media type of a body that the handler reads itself. */
  rawBody?: string;
  /** Of a success. By default 200. */
  status?: 201;
  response: z.ZodType;
}

export const endpoint = <E extends Endpoint>(description: E): E => description;

export const leastRole = ({ role, method }: Endpoint): Role =>
  role ?? (method === 'get' ? 'viewer' : 'operator');

export const hasRole = (role: Role, least: Role): boolean => ROLES.indexOf(role) >= ROLES.indexOf(least);

type Part = 'params' | 'query' | 'body';
type PartsOf<E> = Part & keyof E;

export type RequestOf<E extends Endpoint> = { [P in PartsOf<E>]: z.input<E[P]> };
export type ResponseOf<E extends Endpoint> = z.output<E['response']>;

export const instant = z.iso
  .datetime({ offset: true })
  .refine((text) => !text.startsWith('0'), 'must be in the year 1000 or later');
export const name = z.string().regex(/^[^\0]{1,200}$/, 'must be a name of 1 to 200 characters');
export const params = z.record(z.string(), z.string());
/** As a caller gives them; the pipeline's definition says what is valid. */
export const givenParams = z.record(z.string(), z.unknown()).default({});

export const byName = z.object({ name });
/** In a query: a whole number from 1. */
export const upTo = (max: number) => z.coerce.number<number>().int().min(1).max(max);
export const ordinal = upTo(2 ** 31 - 1);
export const limit = upTo(1000).default(100);

export const pageQuery = (cursor: z.ZodType<string, string>) => ({
  limit,
  /** The `next` of the page before. */
  after: cursor.optional(),
});
export const page = <Item extends z.ZodType>(item: Item) =>
  z.object({ items: z.array(item), next: z.string().nullable() });

/** Why a caller does something, for the history. */
export const why = z
  .string()
  .trim()
  .max(1000)
  .regex(/^[^\0]*$/, 'must hold no NUL')
  .optional();
/** The `plan` of a preview. If the action would now do something else, it gets 409, which says what has changed. */
export const plan = z.string().max(200);

/** An endpoint that changes something, and does so once for each key. */
export const action = <E extends Endpoint>(description: E): E => ({
  headers: { 'Idempotency-Key': 'The same key does it once, and gives the first reply again' },
  ...description,
});
