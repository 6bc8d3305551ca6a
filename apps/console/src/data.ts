import type { Endpoint, RequestOf, ResponseOf } from '@flintwheel/api';
import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useSession } from './session/context';

/** How often a view asks again. A tab that is hidden does not ask. */
export const PACE = { quick: 2000, steady: 5000, slow: 20_000, once: false } as const;

interface Options<Data> {
  pace?: number | false | ((data: Data | undefined) => number | false);
  enabled?: boolean;
  /** Show the last answer while one to a changed request is on its way. */
  keep?: boolean;
  /** Never show an answer from before this view opened. */
  fresh?: boolean;
}

/** What a dialog shows and then acts on. It is asked for once, so that it cannot change under the person's hand. */
export const PREVIEW = { fresh: true, pace: PACE.once } as const;

export const isPreview = ({ queryKey }: { queryKey: readonly unknown[] }): boolean => queryKey[3] === true;

export function useApi<E extends Endpoint>(
  endpoint: E,
  request: RequestOf<E>,
  { pace = PACE.steady, enabled, keep, fresh }: Options<ResponseOf<E>> = {},
): UseQueryResult<ResponseOf<E>> {
  const { api } = useSession();
  return useQuery<ResponseOf<E>>({
    queryKey: [endpoint.method, endpoint.path, request, fresh],
    queryFn: ({ signal }) => api.call(endpoint, request, { signal, timeoutMs: fresh ? undefined : 30_000 }),
    refetchInterval: typeof pace === 'function' ? ({ state }) => pace(state.data) : pace,
    refetchOnWindowFocus: pace !== false,
    placeholderData: keep ? keepPreviousData : undefined,
    enabled,
    ...(fresh && { gcTime: 0, staleTime: 0 }),
  });
}
