/** Signing in to the console through an OIDC issuer. Only signing out takes a token. */
import { z } from 'zod';
import { endpoint } from './endpoint';

const text = z.string().max(8000);

/** The browser keeps these from the start to the finish, which ties the one to the other. */
const secrets = z.object({ state: text, nonce: text, verifier: text });

export const getSignIn = endpoint({
  method: 'get',
  path: '/v1/sign-in',
  summary: 'The OIDC issuer through which people sign in, if there is one',
  response: z.object({ issuer: z.string().nullable() }),
});

export const SIGNED_IN_PATH = '/signed-in';

export const startSignIn = endpoint({
  method: 'post',
  path: '/v1/sign-in/start',
  summary: `Where to send the browser. The issuer sends it back to ${SIGNED_IN_PATH} at the console's origin`,
  body: z.strictObject({ origin: z.url({ protocol: /^https?$/ }).max(2000) }),
  response: z.object({ url: z.string(), secrets }),
});

export const finishSignIn = endpoint({
  method: 'post',
  path: '/v1/sign-in/finish',
  summary: "Exchange the issuer's code for a token of Flintwheel's",
  body: z.strictObject({ url: z.url().max(16_000), secrets }),
  response: z.object({ token: z.string() }),
});

export const endSignIn = endpoint({
  method: 'delete',
  path: '/v1/me',
  summary: 'End the sign-in that this token came from. Any other kind of token stays as it is',
  role: 'viewer',
  response: z.object({}),
});
