/** Tokens that an admin makes. Only their hashes are stored, and every call looks its token up afresh. */
import { hash, randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Role, TokenView } from '@flintwheel/api';
import { type ApiToken, type Database, isDatabaseOutage } from '@flintwheel/database';
import { type Barred, type Caller, Refusal, type Runtime, TOKEN_PREFIX } from '@flintwheel/service';

const LAST_USE_PRECISION_MS = 60_000;
/** Longer than the interval of any scrape. */
const REMEMBER_MS = 600_000;
/** A Postgres that hangs would keep a scrape waiting for longer than it lasts. */
const PATIENCE_MS = 2000;

const hashOf = (token: string) => hash('sha256', token);

export class NamedTokens {
  /** By hash: the tokens that are in use at this replica. */
  private readonly remembered = new Map<string, { row: ApiToken; usedAtMs: number }>();

  constructor(
    private readonly service: Pick<Runtime, 'clock' | 'health'>,
    private readonly db: Database,
  ) {}

  /** The name of an expired or revoked token is free again. */
  async create(
    { name, role, lifetimeMs }: { name: string; role: Role; lifetimeMs?: number },
    createdBy: string,
    isSignIn = false,
  ): Promise<TokenView & { token: string }> {
    const token = TOKEN_PREFIX + randomBytes(32).toString('hex');
    const createdAt = this.service.clock.now();
    const expiresAt = lifetimeMs === undefined ? null : new Date(createdAt.getTime() + lifetimeMs);
    await this.db.apiToken.deleteMany({
      where: { name, OR: [{ revokedAt: { not: null } }, { expiresAt: { lte: createdAt } }] },
    });
    const [row] = await this.db.apiToken.createManyAndReturn({
      data: { name, role, hash: hashOf(token), createdBy, createdAt, expiresAt, isSignIn },
      skipDuplicates: true,
    });
    if (row) return { ...this.view(row), token };
    throw new Refusal(
      'conflict',
      `The token ${name} exists. Choose another name, or first run \`flintwheel tokens revoke ${name}\`.`,
    );
  }

  /** A token for a person whom the OIDC issuer has vouched for. An admin sees it in the list, and can revoke it. */
  async signIn({ name: person, role }: Caller, lifetimeMs: number): Promise<string> {
    await this.db.apiToken.deleteMany({
      where: { isSignIn: true, expiresAt: { lte: this.service.clock.now() } },
    });
    const name = `sign-in.${randomBytes(8).toString('hex')}`;
    return (await this.create({ name, role, lifetimeMs }, person, true)).token;
  }

  async signOut(token: string): Promise<void> {
    await this.db.apiToken.deleteMany({ where: { hash: hashOf(token), isSignIn: true } });
  }

  async list(): Promise<TokenView[]> {
    return (await this.db.apiToken.findMany({ orderBy: { name: 'asc' } })).map((row) => this.view(row));
  }

  async revoke(name: string): Promise<TokenView> {
    const revokedAt = this.service.clock.now();
    await this.db.apiToken.updateMany({ where: { name, revokedAt: null }, data: { revokedAt } });
    const row = await this.db.apiToken.findUnique({ where: { name } });
    if (row) return this.view(row);
    throw new Refusal('not-found', `There is no token ${name}. List them with \`flintwheel tokens list\`.`);
  }

  async identify(token: string, least: Role): Promise<Caller | Barred | undefined> {
    const key = hashOf(token);
    const row = await (least === 'viewer' ? this.findOrRecall(key) : this.find(key));
    if (!row) return undefined;
    const { name, role, state } = this.view(row);
    if (row.isSignIn) {
      const person = { name: row.createdBy, via: 'oidc' } as const;
      if (state === 'active') return { ...person, role };
      return { ...person, refusal: new Refusal('unauthorized', 'Your sign-in has ended. Sign in again.') };
    }
    if (state === 'active') return { name, via: 'token', role };
    const cause = state === 'revoked' ? 'was revoked' : 'has expired';
    const refusal = new Refusal('unauthorized', `The token ${name} ${cause}. Ask an admin for a new one.`);
    return { name, via: 'token', refusal };
  }

  /** Metrics matter most while Postgres is down, so a token that is in use may go on looking. */
  private async findOrRecall(key: string): Promise<ApiToken | null> {
    const nowMs = this.service.clock.now().getTime();
    const known = this.remembered.get(key);
    if (!known || Math.abs(nowMs - known.usedAtMs) > REMEMBER_MS) return this.find(key);
    known.usedAtMs = nowMs;
    if (this.service.health.readiness().dependencies.Postgres === 'down') return known.row;
    const found = this.find(key).catch((error: unknown) => {
      if (isDatabaseOutage(error)) return known.row;
      throw error;
    });
    return Promise.race([found, sleep(PATIENCE_MS, known.row, { ref: false })]);
  }

  private async find(key: string): Promise<ApiToken | null> {
    const now = this.service.clock.now();
    const row = await this.db.apiToken.findUnique({ where: { hash: key } });
    if (!row || this.view(row).state !== 'active') {
      this.remembered.delete(key);
      return row;
    }
    this.remembered.set(key, { row, usedAtMs: now.getTime() });
    if (Math.abs(now.getTime() - (row.lastUsedAt?.getTime() ?? 0)) >= LAST_USE_PRECISION_MS)
      await this.db.apiToken.updateMany({ where: { hash: key }, data: { lastUsedAt: now } });
    return row;
  }

  private view({ name, role, createdBy, createdAt, expiresAt, revokedAt, lastUsedAt }: ApiToken): TokenView {
    const expired = expiresAt !== null && expiresAt <= this.service.clock.now();
    return {
      name,
      role,
      state: revokedAt ? 'revoked' : expired ? 'expired' : 'active',
      createdBy,
      createdAt: createdAt.toISOString(),
      expiresAt: expiresAt?.toISOString() ?? null,
      revokedAt: revokedAt?.toISOString() ?? null,
      lastUsedAt: lastUsedAt?.toISOString() ?? null,
    };
  }
}
