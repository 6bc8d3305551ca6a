import { ApiClient, ApiError, getMe } from '@flintwheel/api';
import { QueryCache, QueryClient, QueryClientProvider, useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useMemo, useState, useSyncExternalStore } from 'react';
import { PACE } from '../data';
import { SessionContext } from './context';
import { SignIn } from './sign-in';
import { acceptToken, currentCredential, dropToken, onCredential } from './token';

function createQueryClient(token: string): QueryClient {
  const onError = (error: Error, { queryKey }: { queryKey: readonly unknown[] }) => {
    const status = error instanceof ApiError ? error.problem?.status : undefined;
    const opensNothing = status === 401 || (status === 403 && queryKey[0] === getMe.path);
    if (opensNothing && currentCredential().token === token) dropToken(error.message);
  };
  return new QueryClient({
    queryCache: new QueryCache({ onError }),
    defaultOptions: {
      // Views ask again by themselves. A scheduler on loopback answers while the browser is offline.
      queries: { retry: false, staleTime: 1000, networkMode: 'always' },
      mutations: { networkMode: 'always' },
    },
  });
}

function SignedIn({ token, problem, children }: { token: string; problem?: string; children: ReactNode }) {
  const [queries] = useState(() => createQueryClient(token));
  const [api] = useState(() => new ApiClient(location.origin, token));
  const { data: me } = useQuery(
    { queryKey: [getMe.path], queryFn: () => api.call(getMe, {}), refetchInterval: PACE.slow },
    queries,
  );
  useEffect(() => me && acceptToken(token), [me, token]);
  const session = useMemo(() => ({ api, me, problem }), [api, me, problem]);
  return (
    <QueryClientProvider client={queries}>
      <SessionContext value={session}>{children}</SessionContext>
    </QueryClientProvider>
  );
}

/** Another token starts afresh, so that nothing which one person saw is shown to the next. */
export function Session({ children }: { children: ReactNode }) {
  const { token, problem } = useSyncExternalStore(onCredential, currentCredential);
  if (token === null) return <SignIn problem={problem} />;
  return (
    <SignedIn key={token} token={token} problem={problem}>
      {children}
    </SignedIn>
  );
}
