// The system packages that only tests need.
import { existsSync } from 'node:fs';
import { ensurePackages, findOnPath, inTurn, type Package } from '@flintwheel/local-stack';

/** Debian keeps servers in a folder that is on root's path alone. */
const findServer = (name: string) =>
  findOnPath(name) ?? [`/usr/sbin/${name}`].find((path) => existsSync(path));

export const PGBOUNCER = { name: 'pgbouncer', title: 'PgBouncer', find: () => findServer('pgbouncer') };

export const CHROMIUM = {
  name: 'chromium',
  title: 'Chromium',
  find: () =>
    process.env.CHROMIUM_PATH ||
    ['chromium', 'chromium-browser', 'google-chrome'].map(findOnPath).find(Boolean),
};

export const KERBEROS: Package = {
  name: 'kerberos',
  title: "MIT Kerberos's KDC and tools",
  find: () => ['kinit', 'krb5kdc', 'kadmin.local'].every(findServer),
  'apt-get': 'krb5-kdc krb5-admin-server krb5-user',
  dnf: 'krb5-server krb5-workstation',
  brew: 'krb5',
};

/** For a package that a test wants while others run. Callers take turns, since apt refuses a second install. */
export async function ensurePackageInTurn(
  needed: Package,
  options: { signal?: AbortSignal } = {},
): Promise<void> {
  if (!needed.find()) await inTurn('packages', options, () => ensurePackages([needed], options));
}
