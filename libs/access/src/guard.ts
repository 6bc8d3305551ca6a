import { claimAttempt } from '@flintwheel/api';
import type { Database } from '@flintwheel/database';
import { AttemptTokens, isTicket } from '@flintwheel/runs';
import { type Authenticator, type OidcSettings, type Runtime, TOKEN_PREFIX } from '@flintwheel/service';
import { NamedTokens } from './named-tokens';
import { OidcTokens } from './oidc-tokens';
import { Recorder } from './recorder';

/** Each kind of token has its own shape, so that none is looked up where it cannot be. */
const JSON_WEB_TOKEN = /^[\w-]+\.[\w-]+\.[\w-]*$/;

/** Lets named, OIDC and attempts' tokens through a service's authenticator, and keeps the record of calls. */
export function guardApi(
  service: Runtime & { authenticator: Authenticator; settings: { oidc?: OidcSettings } },
  db: Database,
): void {
  const attempts = new AttemptTokens(db);
  const named = new NamedTokens(service, db);
  const oidc = service.settings.oidc && new OidcTokens(service, service.settings.oidc);
  const recorder = new Recorder(service, db);
  service.authenticator.guard = {
    opensAttempt: async (token, attemptId, endpoint) =>
      isTicket(token)
        ? endpoint === claimAttempt && attempts.opensClaim(token, attemptId)
        : attempts.opens(token, attemptId),
    async identify(token, least) {
      if (token.startsWith(TOKEN_PREFIX)) return named.identify(token, least);
      return JSON_WEB_TOKEN.test(token) ? oidc?.identify(token) : undefined;
    },
    record: (request, params, who) => recorder.record(request, params, who),
  };
}
