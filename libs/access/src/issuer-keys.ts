/** An OIDC issuer's signing keys, found by discovery. They are fetched only when a token needs them. */
import { describeError, isLoopback, Refusal, type Runtime } from '@flintwheel/service';
import type { JSONWebKeySet, JWTVerifyGetKey } from 'jose';
import { z } from 'zod';

/** So long does a key work on after the issuer has withdrawn it. */
const FRESH_MS = 300_000;
/** So long do the last keys serve while the issuer cannot be reached. */
const USABLE_MS = 3_600_000;
/** Anyone can send a token that names an unknown key, and the issuer must not feel that. */
const PAUSE_MS = 5000;
const TIMEOUT_MS = 5000;
const MAX_DOCUMENT_BYTES = 2 ** 20;

const discovery = z.object({ issuer: z.string(), jwks_uri: z.url({ protocol: /^https?$/ }) });

async function getJson(url: string): Promise<unknown> {
  const { default: axios } = await import('axios');
  const response = await axios.get<unknown>(url, {
    signal: AbortSignal.timeout(TIMEOUT_MS),
    maxRedirects: 0,
    maxContentLength: MAX_DOCUMENT_BYTES,
    // A proxy from the environment cannot reach this machine's loopback.
    proxy: isLoopback(url) ? false : undefined,
  });
  return response.data;
}

export class IssuerKeys {
  private keys?: { find: JWTVerifyGetKey; fetchedAtMs: number };
  private fetching?: { done: Promise<void>; startedAtMs: number };
  private lastFailure?: string;

  constructor(
    private readonly service: Pick<Runtime, 'clock' | 'log'>,
    private readonly issuer: string,
  ) {}

  readonly find: JWTVerifyGetKey = async (header, token) => {
    if (this.ageMs() > FRESH_MS) {
      const refreshed = this.refresh();
      // An issuer that hangs must not hold up every call while the last keys serve.
      if (this.lastFailure === undefined || this.ageMs() > USABLE_MS) await refreshed;
    }
    try {
      return await this.usable()(header, token);
    } catch (error) {
      if ((error as { code?: string }).code !== 'ERR_JWKS_NO_MATCHING_KEY') throw error;
      await this.refresh();
      if (this.lastFailure !== undefined) throw unreachable();
      return this.usable()(header, token);
    }
  };

  private ageMs(): number {
    // A clock that was set back must not keep a withdrawn key alive.
    return Math.abs(this.service.clock.now().getTime() - (this.keys?.fetchedAtMs ?? -Infinity));
  }

  private usable(): JWTVerifyGetKey {
    if (this.keys && this.ageMs() <= USABLE_MS) return this.keys.find;
    throw unreachable();
  }

  private refresh(): Promise<void> {
    const nowMs = this.service.clock.now().getTime();
    if (!this.fetching || Math.abs(nowMs - this.fetching.startedAtMs) >= PAUSE_MS)
      this.fetching = { done: this.fetch(nowMs), startedAtMs: nowMs };
    return this.fetching.done;
  }

  private async fetch(nowMs: number): Promise<void> {
    try {
      const { createLocalJWKSet } = await import('jose');
      const keySet = (await getJson(await this.discoverKeysUrl())) as JSONWebKeySet;
      this.keys = { find: createLocalJWKSet(keySet), fetchedAtMs: nowMs };
      this.lastFailure = undefined;
    } catch (error) {
      const cause = describeError(error);
      if (cause !== this.lastFailure)
        this.service.log.error("cannot fetch the OIDC issuer's keys", { issuer: this.issuer, cause });
      this.lastFailure = cause;
    }
  }

  private async discoverKeysUrl(): Promise<string> {
    const url = `${this.issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
    const { data } = discovery.safeParse(await getJson(url));
    if (!data) throw new Error(`${url} gives no issuer and jwks_uri.`);
    if (data.issuer !== this.issuer)
      throw new Error(`The issuer calls itself ${data.issuer}. Set FLINTWHEEL_OIDC_ISSUER to exactly that.`);
    if (!data.jwks_uri.startsWith('https:') && !(isLoopback(this.issuer) && isLoopback(data.jwks_uri)))
      throw new Error(`Its jwks_uri ${data.jwks_uri} is not https.`);
    return data.jwks_uri;
  }
}

const unreachable = () =>
  new Refusal(
    'unavailable',
    "The OIDC issuer's keys cannot be fetched; the service's log has the cause. Try again shortly.",
  );
