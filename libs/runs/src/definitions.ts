import { type Database, type DirectTransaction, Prisma, type Queryable } from '@flintwheel/database';
import type { Definition } from '@flintwheel/pipeline';
import { Refusal } from '@flintwheel/service';
import { LRUCache } from 'lru-cache';
import { noSuchPipeline } from './refusals';

const CACHED_JOBS = 50_000;

export interface StoredVersion {
  version: number;
  definition: Definition;
  /** Local path to SHA-256. */
  files: Record<string, string>;
}

/** Stored pipeline versions. They never change, so they are cached, until a restore may give their numbers out again. */
export class Definitions {
  private readonly cache = new LRUCache<string, StoredVersion>({
    maxSize: CACHED_JOBS,
    sizeCalculation: ({ definition }) => definition.jobs.length + 1,
  });

  constructor(private readonly db: Database) {}

  /** Inside a transaction, pass it: waiting there for a second connection could exhaust the pool. */
  get(pipeline: string, version: number, db: Queryable = this.db): Promise<StoredVersion> {
    return this.getThrough({ query: (statement) => db.$queryRaw(statement) }, pipeline, version);
  }

  async getThrough(
    db: Pick<DirectTransaction, 'query'>,
    pipeline: string,
    version: number,
  ): Promise<StoredVersion> {
    const key = `${pipeline}@${version} ${this.db.server.identity}`;
    let stored = this.cache.get(key);
    if (!stored) {
      [stored] = await db.query<StoredVersion>(Prisma.sql`
        SELECT version, definition, files FROM pipeline_versions WHERE pipeline = ${pipeline} AND version = ${version}`);
      if (!stored)
        throw new Refusal('not-found', `There is no version ${version} of the pipeline ${pipeline}.`);
      this.cache.set(key, stored);
    }
    return stored;
  }

  async findLatest(pipeline: string, db: Queryable = this.db): Promise<StoredVersion | undefined> {
    const row = await db.pipeline.findUnique({
      where: { name: pipeline, deletedAt: null },
      select: { latestVersion: true },
    });
    return row ? this.get(pipeline, row.latestVersion, db) : undefined;
  }

  async latest(pipeline: string, db: Queryable = this.db): Promise<StoredVersion> {
    const stored = await this.findLatest(pipeline, db);
    if (!stored) throw noSuchPipeline(pipeline);
    return stored;
  }
}
