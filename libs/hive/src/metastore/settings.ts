import { readFileSync } from 'node:fs';
import { describeError, durationSetting, type SettingsOf } from '@flintwheel/service';
import { z } from 'zod';
import type { Address } from './connection';
import { ConnectionPool } from './pool';

const DEFAULT_PORT = 9083;

/** A list in the form of `hive.metastore.uris`. Undefined if any part of it is wrong. */
export function parseMetastoreUris(list: string): Address[] | undefined {
  const uris = list.split(/[\s,]+/).filter(Boolean);
  const urls = uris.filter((uri) => /^thrift:\/\/[^/@?#]+\/?$/i.test(uri) && URL.canParse(uri));
  if (urls.length === 0 || urls.length < uris.length) return undefined;
  return urls
    .map((uri) => new URL(uri))
    .map(({ hostname, port }) => ({
      host: hostname.replace(/^\[|\]$/g, ''),
      port: Number(port || DEFAULT_PORT),
    }));
}

function refuse(context: z.RefinementCtx, message: string): never {
  context.addIssue({ code: 'custom', message });
  return z.NEVER;
}

function readCertificates(path: string, context: z.RefinementCtx): Buffer {
  try {
    const pem = readFileSync(path);
    if (pem.includes('-----BEGIN CERTIFICATE-----')) return pem;
    return refuse(
      context,
      'must name a PEM file. `keytool -exportcert -rfc` makes one from a Java trust store.',
    );
  } catch (error) {
    return refuse(context, `cannot be read: ${describeError(error)}`);
  }
}

export const metastoreSettings = {
  HIVE_METASTORE_URI: z
    .string()
    .transform(
      (list, context) =>
        parseMetastoreUris(list) ??
        refuse(context, 'must be thrift://host:port, with commas between several.'),
    )
    .optional()
    .describe('The Hive Metastore as `thrift://host:port`, with commas between its servers.'),
  FLINTWHEEL_METASTORE_TLS: z
    .stringbool('must be on or off.')
    .default(false)
    .describe('With `on` or `true`, the metastore is reached over TLS.'),
  FLINTWHEEL_METASTORE_CA_FILE: z
    .string()
    .transform(readCertificates)
    .optional()
    .describe('A file of PEM certificates to trust for the metastore. It turns TLS on.'),
  FLINTWHEEL_METASTORE_DEADLINE: durationSetting('10s').describe(
    'How long a call waits for one server of the metastore.',
  ),
};

/** Undefined without a metastore. It connects at its first call. */
export function createPool(settings: SettingsOf<typeof metastoreSettings>): ConnectionPool | undefined {
  const { HIVE_METASTORE_URI: addresses, FLINTWHEEL_METASTORE_CA_FILE: ca } = settings;
  return (
    addresses && new ConnectionPool(addresses, settings.FLINTWHEEL_METASTORE_TLS || ca ? { ca } : undefined)
  );
}
