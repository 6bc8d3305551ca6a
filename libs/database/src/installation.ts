import type { Queryable } from './client';
import { Prisma } from './generated/client';
import { SchemaError } from './schema-check';

export interface Identity {
  name: string;
  namedAt: Date;
  origin: string;
  upgraded: boolean;
}

export const FINGERPRINT = Prisma.sql`
  ((SELECT oid FROM pg_database WHERE datname = current_database()) || ' ' || installation.tableoid)`;

/** On the row of `installation`: why nothing may be launched, or null. */
export const HOLD_REASON = Prisma.sql`
  CASE WHEN held_because IS NOT NULL THEN 'the database is behind, as after a restore: ' || held_because
    WHEN fingerprint <> ${FINGERPRINT}
    THEN 'the database was restored from a dump, and Kafka has yet to tell whether it is behind' END`;

export const RECOVER_REMEDY =
  'See what ran since with `flintwheel recover --dry-run`, then go on with `flintwheel recover`.';

/** A clause that says why all work is held, if it is. */
export async function findHold(db: Queryable): Promise<string | null> {
  const [row] = await db.$queryRaw<
    { reason: string | null }[]
  >`SELECT ${HOLD_REASON} AS reason FROM installation`;
  return row?.reason ?? null;
}

/** The first caller names the installation. */
export async function identify(db: Queryable): Promise<Identity> {
  await db.$executeRaw`
    UPDATE installation SET name = gen_random_uuid(), named_at = now(), fingerprint = ${FINGERPRINT} WHERE name IS NULL`;
  const [identity] = await db.$queryRaw<Identity[]>`
    SELECT name, named_at AS "namedAt", origin, upgraded FROM installation WHERE name IS NOT NULL`;
  if (!identity) throw new SchemaError('older', 'The table installation is empty. Let the restore finish.');
  return identity;
}

/** Every change to the row, as statements that a caller can put in its own transaction. */
export const installationChanges = {
  hold: (because: string, wholeUntil: Date): Prisma.Sql => Prisma.sql`UPDATE installation
    SET held_because = coalesce(held_because, ${because}), whole_until = least(whole_until, ${wholeUntil}::timestamptz)`,
  release: (at: Date): Prisma.Sql =>
    Prisma.sql`UPDATE installation SET held_because = NULL, whole_until = NULL, recovered_at = ${at}`,
  acceptCopy: Prisma.sql`UPDATE installation SET fingerprint = ${FINGERPRINT}`,
  noteTakeOver: Prisma.sql`UPDATE installation SET took_over_at = coalesce(took_over_at, now())`,
};
