/**
 * An attempt's credentials. None is stored, and nothing that is stored can make one. An attempt may have
 * several of each kind, so they are masked by their shape: see `Secrets`.
 */
import { type Database, loopWhileWork, Prisma } from '@flintwheel/database';
import {
  type AttemptReported,
  type Badge,
  badgeOfSignature,
  badgeOfToken,
  newAttemptToken,
  signedText,
  signReport,
} from '@flintwheel/events';
import { type Runtime, sameSecret } from '@flintwheel/service';
import { LRUCache } from 'lru-cache';
import { Signers } from './signers';

const PREFIXES = { claim: 'fwc_', files: 'fwf_' };
/** The shape of a converted token, and of a signature that it makes. */
const CONVERTED = /^[0-9a-f]{64}$/;
/** Above the 10,000 running jobs whose check-ins should cost no cryptography. */
const REMEMBERED_TOKENS = 20_000;

const ofKey = (attemptId: string, publicKey: Buffer) => `token:${attemptId}:${publicKey.toString('hex')}`;

export const isTicket = (bearer: string): boolean => bearer.startsWith(PREFIXES.claim);

export class AttemptTokens {
  readonly #signers: Signers;
  readonly #attemptByToken = new LRUCache<string, string>({ max: REMEMBERED_TOKENS });
  #converted?: Map<string, { token: string; fileSignature: string }>;

  constructor(private readonly db: Database) {
    this.#signers = new Signers(db);
  }

  /** Opens this attempt's claim alone, so a batch may carry it: only the claim's winner gets a token. */
  ticketFor(attemptId: string): Promise<string> {
    return this.issue('claim', attemptId);
  }

  /** Opens this attempt's files. It stands in URLs, which Spark logs, so it is not the token. */
  fileSignatureFor(attemptId: string): Promise<string> {
    return this.issue('files', attemptId);
  }

  /** Opens this attempt and its session, and signs its report. */
  tokenFor(attemptId: string): Promise<string> {
    return newAttemptToken((publicKey) => this.#signers.seal(ofKey(attemptId, publicKey)));
  }

  opensClaim(ticket: string, attemptId: string): Promise<boolean> {
    return this.hasIssued('claim', ticket, attemptId);
  }

  async opensFiles(signature: string, attemptId: string): Promise<boolean> {
    if (!CONVERTED.test(signature)) return this.hasIssued('files', signature, attemptId);
    return sameSecret(signature, (await this.convertedOf(attemptId))?.fileSignature ?? '');
  }

  async opens(token: string, attemptId: string): Promise<boolean> {
    if (CONVERTED.test(token)) return sameSecret(token, (await this.convertedOf(attemptId))?.token ?? '');
    if (this.#attemptByToken.get(token) === attemptId) return true;
    const opens = await this.isBadgeOf(attemptId, badgeOfToken(token));
    if (opens) this.#attemptByToken.set(token, attemptId);
    return opens;
  }

  async hasSigned({ data, signature }: Pick<AttemptReported, 'data' | 'signature'>): Promise<boolean> {
    const attemptId = data.attemptId.toLowerCase();
    if (!CONVERTED.test(signature))
      return this.isBadgeOf(attemptId, badgeOfSignature(signature, signedText(data)));
    const converted = await this.convertedOf(attemptId);
    return converted !== undefined && sameSecret(signature, signReport(converted.token, data));
  }

  /** Converted credentials go when their attempt has ended, and a copy of its report may come after that. */
  async hasOutlivedKey({ data, signature }: Pick<AttemptReported, 'data' | 'signature'>): Promise<boolean> {
    if (!CONVERTED.test(signature)) return false;
    const found = await this.db.$queryRaw<unknown[]>`
      SELECT 1 FROM attempts a, _prisma_migrations m
      WHERE a.id = ${data.attemptId}::uuid AND a.ended_at IS NOT NULL
        AND m.migration_name = '0006_attempt_credentials' AND a.posted_at < m.finished_at`;
    return found.length > 0;
  }

  /** What to mask in anything that the attempt wrote, beside what is known by its shape. */
  async credentialsOf(attemptId: string): Promise<string[]> {
    const converted = await this.convertedOf(attemptId);
    return converted ? [converted.token, converted.fileSignature] : [];
  }

  /**
   * Stores this signer at once, so that a backup from before its first launch knows it. Converted
   * credentials are the only ones that a backup holds, so each goes as soon as it can.
   */
  tend(runtime: Runtime, intervalMs: number): void {
    const work = () => Prisma.sql`SELECT FROM converted_credentials`;
    loopWhileWork(runtime, this.db, { name: "tending attempts' credentials", intervalMs, work }, async () => {
      await this.#signers.storeOwn();
      await this.db.$executeRaw`
        DELETE FROM converted_credentials c
        WHERE NOT EXISTS (SELECT FROM attempts WHERE id = c.attempt_id AND ended_at IS NULL)
          AND NOT EXISTS (SELECT FROM batch_watches WHERE attempt_id = c.attempt_id)`;
    });
  }

  private async issue(purpose: keyof typeof PREFIXES, attemptId: string): Promise<string> {
    return PREFIXES[purpose] + (await this.#signers.seal(`${purpose}:${attemptId}`)).toString('base64url');
  }

  private async hasIssued(purpose: keyof typeof PREFIXES, text: string, attemptId: string): Promise<boolean> {
    const prefix = PREFIXES[purpose];
    const seal = Buffer.from(text.slice(prefix.length), 'base64url');
    return text.startsWith(prefix) && this.#signers.hasSealed(seal, `${purpose}:${attemptId}`);
  }

  private async isBadgeOf(attemptId: string, badge: Badge | undefined): Promise<boolean> {
    return badge !== undefined && this.#signers.hasSealed(badge.seal, ofKey(attemptId, badge.publicKey));
  }

  /** The table never grows, so it is read once. */
  private async convertedOf(attemptId: string) {
    this.#converted ??= new Map(
      (await this.db.convertedCredential.findMany()).map((row) => [row.attemptId, row]),
    );
    return this.#converted.get(attemptId);
  }
}
