// What to do about the complaints of MIT's library here, and of Java's in Livy.
import type { KerberosOptions } from './options';

function remedyFor(cause: string, { keytab, principal, service }: KerberosOptions): string | undefined {
  const remedies: [RegExp, string][] = [
    [/spawn python3|ctypes|libgssapi_krb5/, 'install python3 and libgssapi-krb5-2 where this service runs'],
    [/clock skew|not yet valid/i, 'the clocks of this machine, the KDC and Livy differ, so set them by NTP'],
    [/Cannot (contact any|find|resolve).* KDC/, "check the realm's kdc in krb5.conf, and that it is running"],
    [/^Server .*not found in Kerberos database/, "set kerberos.servicePrincipal to Livy's own principal"],
    [/^Client .*not found in Kerberos database/, 'check kerberos.principal'],
    [/credentials have been revoked/, 'the principal is locked or disabled at the KDC'],
    [
      /Checksum failed|Cannot find key|version of key|No valid credentials provided/,
      `Livy must have the current key of ${service}; check kerberos.servicePrincipal`,
    ],
    [
      /Preauthentication failed|Password incorrect|integrity check|no suitable keys|find client principal|No Kerberos credentials|expired/i,
      keytab
        ? `the keytab ${keytab} must hold the current key of ${principal}`
        : `get a ticket${principal ? ` for ${principal}` : ''} with kinit, or give a keytab`,
    ],
  ];
  return remedies.find(([symptom]) => symptom.test(cause))?.[1];
}

export function withRemedy(cause: string, options: KerberosOptions): string {
  const remedy = remedyFor(cause, options);
  return remedy ? `${cause}; ${remedy}` : cause;
}
