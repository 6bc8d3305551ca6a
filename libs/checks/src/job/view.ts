import type { BlindSpot, Writer } from '../spark';

export type Settings = Record<string, string>;

export interface Jar {
  /** Absent for a local file, if the service does not know where the cluster can fetch it. */
  uri: string | undefined;
  /** As the job's author wrote it. The URI of a local file is signed. */
  name: string;
}

/** What a session needs in order to see tables as a job saw them. It holds no secret of a batch job. */
export interface JobView {
  /** For the session's opening. */
  conf: Settings;
  /** Run in order, such as `USE sales`. */
  statements: string[];
  /** Those that name the job's metastore. A session cannot change them, so its context must have the same. */
  metastore: Settings;
  /** For each catalog that the session must not use, why. */
  closedCatalogs: Record<string, string>;
  blindSpots: BlindSpot[];
  writer?: Writer;
  /** Why no rule at all can be judged. */
  refusal?: string;
  /** What the session lacks that may be the cause, if a table cannot be read. */
  hints: string[];
}

/** Stands for the class of a closed catalog, so that Spark fails on any way to it, also through a view. */
export const CLOSED_CATALOG = 'flintwheel.ClosedCatalog';
