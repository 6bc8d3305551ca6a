import type { ApiClient } from '@flintwheel/api';

export type Caller = Pick<ApiClient, 'call'>;

/** For one dialog: a request that it sends again has the same Idempotency-Key, and so takes effect once. */
export function withKeys(api: ApiClient): Caller {
  const keys = new Map<string, string>();
  return {
    call(endpoint, request, options) {
      const asked = JSON.stringify([endpoint.path, request]);
      // Not randomUUID, which a page has only over TLS.
      const key = keys.get(asked) ?? crypto.getRandomValues(new Uint32Array(4)).join('-');
      keys.set(asked, key);
      return api.call(endpoint, request, { ...options, headers: { 'Idempotency-Key': key } });
    },
  };
}
