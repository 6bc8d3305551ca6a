import { type ApiClient, type Endpoint, hasRole, leastRole, type Role } from '@flintwheel/api';
import { createContext, use } from 'react';

export interface SignedIn {
  api: ApiClient;
  /** Undefined until the service has said whose token this is. */
  me?: { name: string; role: Role };
  /** Why the token of the link that was opened is not the one in use. */
  problem?: string;
}

export const SessionContext = createContext<SignedIn | undefined>(undefined);

export function useSession(): SignedIn {
  const session = use(SessionContext);
  if (!session) throw new Error('Nobody is signed in.');
  return session;
}

/** Why this person may not call the endpoint, if they may not. */
export function useBar(endpoint: Endpoint): string | undefined {
  const { me } = useSession();
  const least = leastRole(endpoint);
  if (me && !hasRole(me.role, least))
    return `This takes the role ${least}, and you have the role ${me.role}. Ask an admin.`;
  return undefined;
}
