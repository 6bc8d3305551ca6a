/**
 * Signs a person in by OIDC's authorization code, with PKCE. The browser keeps the secrets of one sign-in, so
 * any replica can finish it. The issuer's tokens stay here, and the browser gets one of Flintwheel's own.
 */
import {
  type finishSignIn,
  type RequestOf,
  type ResponseOf,
  SIGNED_IN_PATH,
  type startSignIn,
} from '@flintwheel/api';
import {
  type Caller,
  describeError,
  isLoopback,
  type OidcSettings,
  Refusal,
  type Runtime,
} from '@flintwheel/service';
import { LRUCache } from 'lru-cache';
import type { Configuration } from 'openid-client';
import { OidcTokens } from './oidc-tokens';

const TIMEOUT_SECONDS = 10;
/** Anyone may begin a sign-in, and the issuer must not feel that. */
const DISCOVERY_KEPT_MS = 10_000;
const MAX_EXCHANGES_AT_ONCE = 8;

export class SignIn {
  private readonly discovered = new LRUCache<string, Promise<Configuration>>({
    max: 1,
    ttl: DISCOVERY_KEPT_MS,
  });
  private readonly tokens: OidcTokens;
  private exchanges = 0;

  constructor(
    private readonly service: Pick<Runtime, 'clock' | 'log'>,
    private readonly settings: OidcSettings,
  ) {
    this.tokens = new OidcTokens(service, settings);
  }

  async start(origin: string): Promise<ResponseOf<typeof startSignIn>> {
    const oidc = await import('openid-client');
    const secrets = {
      state: oidc.randomState(),
      nonce: oidc.randomNonce(),
      verifier: oidc.randomPKCECodeVerifier(),
    };
    const url = oidc.buildAuthorizationUrl(await this.configuration(), {
      redirect_uri: new URL(SIGNED_IN_PATH, origin).href,
      scope: this.settings.client.scopes,
      state: secrets.state,
      nonce: secrets.nonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(secrets.verifier),
      code_challenge_method: 'S256',
    });
    return { url: url.href, secrets };
  }

  async finish({ url, secrets }: RequestOf<typeof finishSignIn>['body']): Promise<Caller> {
    const oidc = await import('openid-client');
    const configuration = await this.configuration();
    if (this.exchanges >= MAX_EXCHANGES_AT_ONCE)
      throw new Refusal('unavailable', 'Too many people are signing in at once. Try again shortly.');
    this.exchanges++;
    const granted = await oidc
      .authorizationCodeGrant(configuration, new URL(url), {
        expectedState: secrets.state,
        expectedNonce: secrets.nonce,
        pkceCodeVerifier: secrets.verifier,
      })
      .catch((error: unknown) => {
        const { error: code, error_description: description } = Object(error) as Partial<
          Record<string, string>
        >;
        const cause = description ?? code ?? describeError(error);
        throw new Refusal(
          'unauthorized',
          `The issuer did not sign you in (${cause}). Try again, or ask an admin.`,
        );
      })
      .finally(() => this.exchanges--);

    // Issuers differ in where they put a claim, and some make the access token opaque or useless for userinfo.
    const identity = granted.claims();
    const [ofAccess, ofUser] = await Promise.all([
      this.tokens.claimsOf(granted.access_token).catch(() => ({})),
      oidc.fetchUserInfo(configuration, granted.access_token, identity?.sub ?? '').catch(() => ({})),
    ]);
    const person = this.tokens.callerOf({ ...ofUser, ...identity, ...ofAccess });
    if ('refusal' in person) throw person.refusal;
    return person;
  }

  private configuration(): Promise<Configuration> {
    const { issuer } = this.settings;
    if (!this.discovered.has(issuer)) this.discovered.set(issuer, this.discover());
    return this.discovered.get(issuer) ?? this.discover();
  }

  private async discover(): Promise<Configuration> {
    const oidc = await import('openid-client');
    const { issuer, client } = this.settings;
    const login = client.secret === undefined ? oidc.None() : oidc.ClientSecretBasic(client.secret);
    const execute = isLoopback(issuer) ? [oidc.allowInsecureRequests] : [];
    try {
      return await oidc.discovery(new URL(issuer), client.id, undefined, login, {
        execute,
        timeout: TIMEOUT_SECONDS,
      });
    } catch (error) {
      this.service.log.error('cannot discover the OIDC issuer', { issuer, cause: describeError(error) });
      throw new Refusal(
        'unavailable',
        "The OIDC issuer does not answer; the service's log has the cause. Try again shortly.",
      );
    }
  }
}
