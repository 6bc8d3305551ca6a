/** The browser's part of a sign-in through an OIDC issuer. */
import {
  ApiClient,
  finishSignIn,
  getSignIn,
  type ResponseOf,
  SIGNED_IN_PATH,
  startSignIn,
} from '@flintwheel/api';
import { signIn } from './token';

const KEY = 'flintwheel.signingIn';

interface Begun extends Pick<ResponseOf<typeof startSignIn>, 'secrets'> {
  /** The view that was asked for. */
  path: string;
  stay: boolean;
}

const api = new ApiClient(location.origin, '');

export const findIssuer = async (): Promise<string | null> => (await api.call(getSignIn, {})).issuer;

export async function goToIssuer(stay: boolean): Promise<void> {
  const { url, secrets } = await api.call(startSignIn, { body: { origin: location.origin } });
  sessionStorage.setItem(
    KEY,
    JSON.stringify({ secrets, stay, path: location.pathname + location.search } satisfies Begun),
  );
  location.assign(url);
}

/** If the issuer has sent the browser here, this signs in, and puts the address back to the view that was asked for. */
export async function comeBackFromIssuer(): Promise<void> {
  if (location.pathname !== SIGNED_IN_PATH) return;
  const url = location.href;
  const begun = JSON.parse(sessionStorage.getItem(KEY) ?? 'null') as Begun | null;
  sessionStorage.removeItem(KEY);
  history.replaceState(null, '', location.origin + (begun?.path ?? '/'));
  if (begun)
    signIn((await api.call(finishSignIn, { body: { url, secrets: begun.secrets } })).token, begun.stay);
}
