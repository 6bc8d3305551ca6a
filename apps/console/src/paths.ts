export type Search = Record<string, string | number | string[] | null | undefined>;

export function searchOf(values: Search, base = new URLSearchParams()): string {
  const search = new URLSearchParams(base);
  for (const [name, value] of Object.entries(values)) {
    if (typeof value === 'string' || typeof value === 'number') search.set(name, String(value));
    else search.delete(name);
    if (Array.isArray(value)) for (const item of value) search.append(name, item);
  }
  return search.size > 0 ? `?${search}` : '';
}

export const runPath = (id: string, job?: string | null): string => `/runs/${id}${searchOf({ job })}`;

export const pipelinePath = (name: string, tab = '', search: Search = {}): string =>
  `/pipelines/${encodeURIComponent(name)}${tab && `/${tab}`}${searchOf(search)}`;

/** A parameter's value has `p.` before its name in a URL, so that it cannot pass for a page's own setting. */
export const paramSearch = (params: Search): Search =>
  Object.fromEntries(Object.entries(params).map(([name, value]) => [`p.${name}`, value]));

export const paramsIn = (search: URLSearchParams): Record<string, string> =>
  Object.fromEntries(
    [...search].flatMap(([name, value]) => (name.startsWith('p.') ? [[name.slice(2), value]] : [])),
  );
