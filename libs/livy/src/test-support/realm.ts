import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startKdc } from '@flintwheel/testing';
import { clustersOf } from '..';

export type Realm = Awaited<ReturnType<typeof startRealm>>;

/** A real KDC that knows the service HTTP/localhost. */
export async function startRealm() {
  const kdc = await startKdc();
  const newPath = () => join(kdc.dir, randomUUID());

  async function addPrincipal(name = `user-${randomUUID()}`, ...options: string[]) {
    await kdc.admin('addprinc', '-randkey', ...options, name);
    return { principal: `${name}@${kdc.realm}`, keytab: await kdc.exportKey(name, newPath()) };
  }

  const tool = (command: string, ...args: string[]) =>
    execFileSync(command, args, {
      env: { PATH: process.env.PATH, KRB5_CONFIG: kdc.configFile },
      encoding: 'utf8',
    });

  /** As a user writes it in the clusters file. */
  const entry = (url: string, kerberos: object, more: object = {}) => ({
    url,
    kerberos: { configFile: kdc.configFile, ...kerberos },
    ...more,
  });

  function clustersFile(clusters: object) {
    const file = newPath();
    writeFileSync(file, JSON.stringify(clusters));
    return file;
  }

  return {
    kdc,
    service: { ...(await addPrincipal('HTTP/localhost')), configFile: kdc.configFile },
    addPrincipal,
    newPath,
    tool,
    entry,
    clustersFile,
    cluster: (...args: Parameters<typeof entry>) =>
      clustersOf({ FLINTWHEEL_CLUSTERS: clustersFile({ secured: entry(...args) }) }).get('secured')!,
    /** The realm's krb5.conf, with one change. */
    configWith(text: string, replacement: string) {
      const configFile = newPath();
      writeFileSync(configFile, readFileSync(kdc.configFile, 'utf8').replace(text, replacement));
      return { configFile };
    },
    kinit({ principal, keytab }, ticketCache = newPath(), ...options: string[]) {
      tool('kinit', '-c', ticketCache, '-k', '-t', keytab, ...options, principal);
      return ticketCache;
    },
    /** Whoever uses a cache adds to its clock the seconds that the cache's header gives. */
    skewClock(ticketCache: string, seconds: number) {
      const cache = readFileSync(ticketCache);
      expect(cache.toString('hex', 0, 8)).toBe('0504000c00010008');
      cache.writeInt32BE(seconds, 8);
      writeFileSync(ticketCache, cache);
    },
    /** How many requests of a kind the KDC has granted to a principal. */
    async granted(kind: 'AS_REQ' | 'TGS_REQ', { principal }) {
      const lines = (await kdc.output()).split('\n');
      return lines.filter((line) => [kind, 'ISSUE', principal].every((part) => line.includes(part))).length;
    },
  };
}
