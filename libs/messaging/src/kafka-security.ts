// How a service proves itself to Kafka, and Kafka to it.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { parseCertificates, type Read, readCertificates, readPrivateKey } from '@flintwheel/pem';
import { type Environment, readSettings, SettingsError, type SettingsOf } from '@flintwheel/service';
import type { KafkaConfig, SASLOptions } from 'kafkajs';
import { z } from 'zod';

/** Gives the PEM text, also where the variable names a file. */
const pemSetting = (read: (value: string) => Read) =>
  z
    .string()
    .transform((value, context) => {
      const result = read(value);
      if ('text' in result) return result.text;
      context.addIssue(result.problem);
      return z.NEVER;
    })
    .optional();

/** A variable filled from a file often ends in a newline. */
const credentialSetting = z
  .string()
  .transform((value) => value.replace(/\r?\n$/, ''))
  .pipe(z.string().min(1, 'is empty.'))
  .optional();

export const kafkaSecuritySettings = {
  KAFKA_TLS: z
    .stringbool('must be true or false.')
    .optional()
    .describe('With `true`, Kafka is reached over TLS.'),
  KAFKA_CA: pemSetting(parseCertificates).describe('The PEM certificates to trust for Kafka, as text.'),
  KAFKA_CA_FILE: pemSetting(readCertificates).describe('A file of PEM certificates to trust for Kafka.'),
  KAFKA_CERT_FILE: pemSetting(readCertificates).describe('A PEM file with a client certificate for Kafka.'),
  KAFKA_KEY_FILE: pemSetting(readPrivateKey).describe("A PEM file with the client certificate's key."),
  KAFKA_SASL_MECHANISM: z
    .string()
    .toLowerCase()
    .pipe(
      z.enum(['scram-sha-256', 'scram-sha-512', 'plain'], 'must be scram-sha-256, scram-sha-512 or plain.'),
    )
    .optional()
    .describe('How to log in to Kafka: `scram-sha-256`, `scram-sha-512` or, with TLS only, `plain`.'),
  KAFKA_USERNAME: credentialSetting.describe("The services' Kafka user."),
  KAFKA_PASSWORD: credentialSetting.describe("The password of the services' Kafka user."),
};

type Settings = SettingsOf<typeof kafkaSecuritySettings>;

/** Throws SettingsError rather than connect with less protection than the settings suggest. */
export function readKafkaSecurity(environment: Environment): Pick<KafkaConfig, 'ssl' | 'sasl'> {
  const settings = readSettings(kafkaSecuritySettings, environment);
  const problems = contradictionsIn(settings);
  if (problems.length > 0) throw new SettingsError(problems);
  const { KAFKA_CERT_FILE: cert, KAFKA_KEY_FILE: key, KAFKA_SASL_MECHANISM: mechanism } = settings;
  const { KAFKA_USERNAME: username, KAFKA_PASSWORD: password } = settings;
  return {
    ssl: settings.KAFKA_TLS ? { ca: settings.KAFKA_CA ?? settings.KAFKA_CA_FILE, cert, key } : undefined,
    sasl: username ? ({ mechanism, username, password } as SASLOptions) : undefined,
  };
}

function contradictionsIn(settings: Settings): string[] {
  const { KAFKA_CERT_FILE: cert, KAFKA_KEY_FILE: key, KAFKA_SASL_MECHANISM: mechanism } = settings;
  const needs = (name: keyof Settings, other: keyof Settings) =>
    settings[name] && !settings[other] && `${name} needs ${other}${other === 'KAFKA_TLS' ? '=true' : ''}.`;
  return [
    needs('KAFKA_CA', 'KAFKA_TLS'),
    needs('KAFKA_CA_FILE', 'KAFKA_TLS'),
    needs('KAFKA_CERT_FILE', 'KAFKA_TLS'),
    needs('KAFKA_CERT_FILE', 'KAFKA_KEY_FILE'),
    needs('KAFKA_KEY_FILE', 'KAFKA_CERT_FILE'),
    needs('KAFKA_USERNAME', 'KAFKA_PASSWORD'),
    needs('KAFKA_USERNAME', 'KAFKA_SASL_MECHANISM'),
    needs('KAFKA_PASSWORD', 'KAFKA_USERNAME'),
    // Where services show a certificate, the mechanism may be for jobs alone.
    !cert && needs('KAFKA_SASL_MECHANISM', 'KAFKA_USERNAME'),
    settings.KAFKA_CA && settings.KAFKA_CA_FILE && 'KAFKA_CA and KAFKA_CA_FILE are both set. Keep one.',
    mechanism === 'plain' &&
      !settings.KAFKA_TLS &&
      'KAFKA_SASL_MECHANISM is plain, which sends the password as it is. Set KAFKA_TLS=true, or use SCRAM.',
    cert &&
      key &&
      !new X509Certificate(cert).checkPrivateKey(createPrivateKey(key)) &&
      'KAFKA_KEY_FILE is not the key of the first certificate in KAFKA_CERT_FILE.',
  ].filter((problem): problem is string => Boolean(problem));
}
