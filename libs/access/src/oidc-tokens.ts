/** Bearer tokens that an OIDC issuer signed. A token has no role unless a setting grants it one. */
import { ROLES } from '@flintwheel/api/endpoint';
import { storableText } from '@flintwheel/database';
import { type Barred, type Caller, type OidcSettings, Refusal, type Runtime } from '@flintwheel/service';
import type { JWTPayload, JWTVerifyGetKey, JWTVerifyOptions, KeyLike } from 'jose';
import { IssuerKeys } from './issuer-keys';

/** None is symmetric: the keys are public. */
const ALGORITHMS = ['RS', 'PS', 'ES'].flatMap((family) => [256, 384, 512].map((bits) => family + bits));
const CLOCK_TOLERANCE_SECONDS = 30;
const MAX_NAME_LENGTH = 200;

/** A name such as `https://example.com/roles` is one claim; `realm_access.roles` is a path. */
function claimOf(payload: JWTPayload, name: string): unknown {
  const member = (value: unknown, key: string) =>
    Object.hasOwn(Object(value) as object, key) ? (value as Record<string, unknown>)[key] : undefined;
  return member(payload, name) ?? name.split('.').reduce(member, payload);
}

function valuesOf(payload: JWTPayload, name: string): unknown[] {
  const claim = claimOf(payload, name);
  // Only scopes are split: a group's name may hold a space.
  return typeof claim === 'string' && /^(scope|scp)$/.test(name) ? claim.split(' ') : [claim].flat();
}

async function verify(token: string, keys: JWTVerifyGetKey, options: JWTVerifyOptions): Promise<JWTPayload> {
  const { jwtVerify, errors } = await import('jose');
  try {
    return (await jwtVerify(token, keys, options)).payload;
  } catch (error) {
    if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error;
    // A token that names no key, while the issuer has an old one and a new one.
    for await (const key of error as AsyncIterable<KeyLike>) {
      try {
        return (await jwtVerify(token, key, options)).payload;
      } catch (failure) {
        if (!(failure instanceof errors.JWSSignatureVerificationFailed)) throw failure;
      }
    }
    throw error;
  }
}

export class OidcTokens {
  private readonly keys: IssuerKeys;

  constructor(
    private readonly service: Pick<Runtime, 'clock' | 'log'>,
    private readonly settings: OidcSettings,
  ) {
    this.keys = new IssuerKeys(service, settings.issuer);
  }

  async identify(token: string): Promise<Caller | Barred> {
    return this.callerOf(await this.claimsOf(token));
  }

  claimsOf(token: string): Promise<JWTPayload> {
    const { issuer, audiences } = this.settings;
    return verify(token, this.keys.find, {
      issuer,
      audience: audiences,
      algorithms: [...ALGORITHMS, 'EdDSA'],
      requiredClaims: ['exp', 'sub'],
      clockTolerance: CLOCK_TOLERANCE_SECONDS,
      currentDate: this.service.clock.now(),
    }).catch((error: unknown) => {
      throw error instanceof Refusal ? error : new Refusal('unauthorized', this.explain(error));
    });
  }

  callerOf(payload: JWTPayload): Caller | Barred {
    const { nameClaim, rolesClaim, grants } = this.settings;
    // A program's token has no email address, so the subject stands in.
    const named = claimOf(payload, nameClaim);
    const given = typeof named === 'string' && named !== '' ? named : String(payload.sub);
    const name = storableText(given.slice(0, MAX_NAME_LENGTH));
    const values = valuesOf(payload, rolesClaim);
    const role = ROLES.findLast((candidate) => grants[candidate].some((value) => values.includes(value)));
    if (role) return { name, via: 'oidc', role };
    const detail = `${name} has no role: nothing in the token's claim ${rolesClaim} grants one. Ask an admin.`;
    return { name, via: 'oidc', refusal: new Refusal('forbidden', detail) };
  }

  /** Quotes nothing from the token. */
  private explain(error: unknown): string {
    const { code, claim, reason } = Object(error) as { code?: string; claim?: string; reason?: string };
    if (code === 'ERR_JWT_EXPIRED') return 'The OIDC token has expired. Get a new one.';
    if (claim === undefined) return 'The token is wrong: no key of FLINTWHEEL_OIDC_ISSUER signed it.';
    if (reason === 'missing') return `The OIDC token lacks the claim ${claim}.`;
    if (claim === 'aud') return 'The OIDC token is for another audience than FLINTWHEEL_OIDC_AUDIENCE.';
    if (claim === 'iss') return 'The OIDC token is of another issuer than FLINTWHEEL_OIDC_ISSUER.';
    return `The OIDC token's claim ${claim} does not hold now. Check the clocks.`;
  }
}
