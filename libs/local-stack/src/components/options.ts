import type { InstallOptions } from '../install/cache';

export interface ComponentOptions extends InstallOptions {
  /** The stack's data folder, as an absolute path. Each component keeps a folder of its own in it. */
  dir: string;
  /** By default the system chooses one. */
  port?: number;
  /** Kafka, the metastore and Livy let in this process's user and root, and the users with these ids. */
  guests?: number[];
  /** Postgres and the metastore then never wait for the disk. Their data outlives a crash, but not a power cut. */
  throwaway?: boolean;
}

/** What tells the guard of a server's JVM whom else to let in. */
export const guestsOption = ({ guests = [] }: Pick<ComponentOptions, 'guests'>): string =>
  `-Dflintwheel.guests=${guests.join()}`;
