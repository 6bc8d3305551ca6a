// Deletes the store's copies that no context needs. Only Spark can reach the store, so a context does it.
import type { Context, Database } from '@flintwheel/database';
import type { Channel } from '../channel';
import { condemnJarCopies } from '../permits';

/** Also records the copies that a runtime made unasked, of jars that Spark had added itself. */
export async function recordNeededJars(db: Database, context: Context, hashes: string[]): Promise<void> {
  await db.$executeRaw`
    WITH needed AS (
      INSERT INTO jar_copies (hash, cluster, proxy_user, needed_at)
      SELECT unnest(${hashes}::text[]), ${context.cluster}, ${context.proxyUser ?? ''}, now()
      ON CONFLICT (hash, cluster, proxy_user) DO UPDATE SET needed_at = now())
    UPDATE contexts SET jars = ${hashes}::text[], seen_at = now() WHERE id = ${context.id}::uuid`;
}

/** A copy whose deletion is not confirmed is condemned again later. */
export async function deleteUnneededCopies(
  db: Database,
  context: Context,
  channel: Channel,
  graceMs: number,
): Promise<void> {
  const { cluster } = context;
  const proxyUser = context.proxyUser ?? '';
  for (const hash of await condemnJarCopies(db, context, graceMs)) {
    const { done, needed } = await channel.send('discard', { hash });
    const where = { hash, cluster, proxyUser, deletingAt: { not: null } };
    // Whoever waits for this jar records it again.
    if (done) await db.jarCopy.deleteMany({ where });
    // A session has read the jar since, and waits for this deletion to end.
    if (needed) await db.jarCopy.updateMany({ where, data: { deletingAt: null } });
  }
}
