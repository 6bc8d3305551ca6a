import { NamedTokens, SignIn } from '@flintwheel/access';
import { endSignIn, finishSignIn, getSignIn, startSignIn } from '@flintwheel/api';
import { Refusal, route } from '@flintwheel/service';
import express from 'express';
import type { Scheduler } from '../scheduler';

/** These take no token. */
const readSmallBody = express.json({ type: () => true, limit: 2 ** 16 });

export function serveSignIn({ service, db }: Scheduler): void {
  const { selfGuarded, api, settings, log } = service;
  const tokens = new NamedTokens(service, db);
  const oidc = settings.oidc && { ...settings.oidc, flow: new SignIn(service, settings.oidc) };

  function configured() {
    if (oidc) return oidc;
    throw new Refusal('not-found', 'No OIDC issuer is set. Paste a token, or set FLINTWHEEL_OIDC_ISSUER.');
  }

  route(selfGuarded, getSignIn, () => Promise.resolve({ issuer: oidc?.issuer ?? null }));
  route(selfGuarded, startSignIn, ({ body }) => configured().flow.start(body.origin), readSmallBody);
  route(
    selfGuarded,
    finishSignIn,
    async ({ body }) => {
      const { flow, client } = configured();
      const person = await flow.finish(body);
      log.info('a person signed in', { caller: person.name, role: person.role });
      return { token: await tokens.signIn(person, client.lastsMs) };
    },
    readSmallBody,
  );
  route(api, endSignIn, async (_input, request) => {
    await tokens.signOut(request.get('authorization')?.split(' ').at(-1) ?? '');
    return {};
  });
}
