/**
 * The token lives in this tab's session storage, or in local storage for one who asks to stay signed in.
 * A new tab, as from a link in an alert, gets it from a tab that is open.
 */
const KEY = 'flintwheel.token';
/**
 * Each sign-out leaves a new mark in local storage, and a tab's token counts only beside the latest. A message
 * would miss a tab that is on another site, frozen, or closed and later restored.
 */
const SIGN_OUT_KEY = 'flintwheel.signOut';

export interface Credential {
  token: string | null;
  /** Why the last token was dropped. */
  problem?: string;
  /** A link's token has not been accepted yet. If it is refused, this one serves again. */
  before?: string | null;
}

type Message = { asks: true } | { token: string; signOut: string };

const listeners = new Set<() => void>();
const tabs = new BroadcastChannel(KEY);
const refused = new Set<string>();
let isAsking = false;
const signOutIn = (storage: Storage) => storage.getItem(SIGN_OUT_KEY) ?? '';
const missedSignOut = () => signOutIn(sessionStorage) !== signOutIn(localStorage);
let credential: Credential = { token: sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) };

function store(next: Credential): void {
  if (next.token === null) sessionStorage.removeItem(KEY);
  else sessionStorage.setItem(KEY, next.token);
  sessionStorage.setItem(SIGN_OUT_KEY, signOutIn(localStorage));
  credential = next;
  isAsking = false;
  for (const listener of listeners) listener();
}

function ask(): void {
  isAsking = true;
  tabs.postMessage({ asks: true } satisfies Message);
}

export const currentCredential = (): Credential => credential;

export function onCredential(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function signIn(token: string, stay = false): void {
  if (stay) localStorage.setItem(KEY, token);
  // Or the next tab would be signed in as whoever was here before.
  else if (localStorage.getItem(KEY) !== token) localStorage.removeItem(KEY);
  store({ token });
}

/** The service has said whose this is. */
export function acceptToken(token: string): void {
  if (credential.token === token && credential.before !== undefined) signIn(token);
}

/** For a token that the service refuses. Other tabs may hold another. */
export function dropToken(problem: string): void {
  const { token, before } = credential;
  if (token !== null) refused.add(token);
  if (localStorage.getItem(KEY) === token) localStorage.removeItem(KEY);
  if (before === undefined) return store({ token: null, problem });
  store({ token: before === token ? null : before, problem: `The link's token was not taken. ${problem}` });
  if (credential.token === null) ask();
}

export const tellProblem = (problem: string): void => store({ token: credential.token, problem });

export function signOut(): void {
  localStorage.removeItem(KEY);
  localStorage.setItem(SIGN_OUT_KEY, crypto.getRandomValues(new Uint32Array(2)).join('.'));
  store({ token: null });
}

/** Somebody may have signed in since, and chosen to stay. */
function followSignOut(): void {
  if (missedSignOut()) store({ token: localStorage.getItem(KEY) });
}

/** A fragment is never sent to a server. It is removed at once, so that a copied address does not hold it. */
function takeFromAddress(): void {
  const token = new URLSearchParams(location.hash.slice(1)).get('token');
  if (token === null) return;
  history.replaceState(history.state, '', location.pathname + location.search);
  store({ token, before: credential.before ?? credential.token });
}

export function watchForTokens(): void {
  followSignOut();
  addEventListener('storage', followSignOut);
  // A page that comes back from the back/forward cache has heard nothing.
  addEventListener('pageshow', followSignOut);
  takeFromAddress();
  addEventListener('hashchange', takeFromAddress);
  tabs.onmessage = ({ data }: MessageEvent<Message>) => {
    followSignOut();
    const { token, problem } = credential;
    const signOut = signOutIn(sessionStorage);
    if ('asks' in data) {
      if (token !== null) tabs.postMessage({ token, signOut } satisfies Message);
    } else if (
      token === null &&
      (isAsking || !problem) &&
      !refused.has(data.token) &&
      data.signOut === signOut
    ) {
      store({ token: data.token, problem });
    }
  };
  if (credential.token === null) ask();
}
