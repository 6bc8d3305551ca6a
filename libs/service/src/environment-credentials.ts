// Service brokers agree on few names for a credential, so each is looked for under the usual ones.
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export type Credentials = Record<string, unknown>;

/** The first of the fields that is filled, as text. A list gets commas. */
function field(credentials: Credentials, ...names: string[]): string | undefined {
  return names
    .map((name) => [credentials[name]].flat().filter((part) => typeof part !== 'object'))
    .map((parts) => parts.join(','))
    .find(Boolean);
}

const asksForTls = (credentials: Credentials) =>
  ['tls', 'ssl', 'use_tls', 'require_ssl'].some((name) => field(credentials, name) === 'true');

function certificatesIn(credentials: Credentials): string | undefined {
  return ['ca', 'ca_certificate', 'cacrt', 'sslrootcert']
    .map((name) => field(credentials, name))
    .find((text) => text?.includes('-----BEGIN CERTIFICATE-----'));
}

export function postgresVariables(credentials: Credentials): NodeJS.Dict<string> {
  const url = field(credentials, 'uri', 'url') ?? postgresUrlFromParts(credentials);
  if (!url || !/^postgres(ql)?:\/\//.test(url)) return {};
  const ca = certificatesIn(credentials);
  if (/[?&]sslmode=(disable|no-verify)/.test(url) || !(ca || asksForTls(credentials)))
    return { DATABASE_URL: url };
  const added = [
    !/[?&]sslmode=/.test(url) && 'sslmode=verify-full',
    ca && !/[?&]sslrootcert=/.test(url) && `sslrootcert=${encodeURIComponent(saveCertificates(ca))}`,
  ].filter(Boolean);
  return {
    DATABASE_URL: added.length > 0 ? `${url}${url.includes('?') ? '&' : '?'}${added.join('&')}` : url,
  };
}

function postgresUrlFromParts(credentials: Credentials): string | undefined {
  const host = field(credentials, 'hostname', 'host');
  const database = field(credentials, 'dbname', 'database', 'db_name', 'name');
  if (!host || !database) return undefined;
  const user = encodeURIComponent(field(credentials, 'username', 'user') ?? '');
  const password = encodeURIComponent(field(credentials, 'password') ?? '');
  const port = field(credentials, 'port') ?? '5432';
  return `postgresql://${user}:${password}@${host}:${port}/${encodeURIComponent(database)}`;
}

/** A URL can name a CA only by its file. */
function saveCertificates(pem: string): string {
  const file = join(mkdtempSync(join(tmpdir(), 'flintwheel-ca-')), 'ca.pem');
  writeFileSync(file, pem);
  return file;
}

export function kafkaVariables(credentials: Credentials, given: NodeJS.Dict<string>): NodeJS.Dict<string> {
  // IBM Event Streams has a field of its own, and says nowhere that it means PLAIN over TLS.
  const eventStreams = field(credentials, 'kafka_brokers_sasl');
  const brokers =
    eventStreams ??
    field(credentials, 'brokers', 'bootstrap_servers', 'bootstrap.servers', 'bootstrapServers') ??
    brokersFromParts(credentials);
  if (!brokers) return {};
  const ca = certificatesIn(credentials);
  const protocol = field(credentials, 'security_protocol', 'security.protocol', 'securityProtocol') ?? '';
  const usesTls =
    eventStreams || ca || asksForTls(credentials) || /ssl$/i.test(protocol) || /ssl:\/\//i.test(brokers);
  const variables = {
    KAFKA_BROKERS: brokers.replace(/[\w+]+:\/\//g, ''),
    KAFKA_TLS: usesTls ? 'true' : undefined,
    KAFKA_CA: given.KAFKA_CA_FILE ? undefined : ca,
    KAFKA_USERNAME: field(credentials, 'username', 'user'),
    KAFKA_PASSWORD: field(credentials, 'password'),
    KAFKA_SASL_MECHANISM:
      field(credentials, 'sasl_mechanism', 'sasl.mechanism', 'saslMechanism') ?? (eventStreams && 'plain'),
  };
  return Object.fromEntries(Object.entries(variables).filter(([, value]) => value));
}

function brokersFromParts(credentials: Credentials): string | undefined {
  const port = field(credentials, 'port');
  const brokers = field(credentials, 'hostname', 'host', 'hosts')
    ?.split(',')
    .map((host) => (/:\d+$/.test(host) ? host : port && `${host}:${port}`));
  return brokers?.every(Boolean) ? brokers.join(',') : undefined;
}
