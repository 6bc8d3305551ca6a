// A real broker with TLS, SASL and ACLs on, and the grants that docs/production/securing.md lists.
import { pbkdf2Sync, randomBytes } from 'node:crypto';
import { freePort } from '@flintwheel/local-stack';
import { makeAuthority, startKafka } from '@flintwheel/testing';
import {
  AclOperationTypes,
  AclPermissionTypes,
  AclResourceTypes,
  Kafka,
  logLevel,
  ResourcePatternTypes,
} from 'kafkajs';

export const PASSWORDS = { services: 'services,=pass "word"', jobs: 'jobs\\ "pa&ss=wörd"; ${x}' };

const { READ, WRITE, CREATE } = AclOperationTypes;
const { TOPIC, GROUP } = AclResourceTypes;
const { LITERAL, PREFIXED } = ResourcePatternTypes;
const SCRAM_ITERATIONS = 4096;

/** Hashed here, since the tool cannot read a password that holds a comma. */
function scramArguments([user, password]: [string, string]): string[] {
  const salt = randomBytes(16);
  return [256, 512].map((bits) => {
    const hash = pbkdf2Sync(password, salt, SCRAM_ITERATIONS, bits / 8, `sha${bits}`).toString('base64');
    const stored = `iterations=${SCRAM_ITERATIONS},salt="${salt.toString('base64')}",saltedpassword="${hash}"`;
    return `--add-scram=SCRAM-SHA-${bits}=[name=${user},${stored}]`;
  });
}

export async function startSecuredBroker() {
  const authority = makeAuthority();
  const { cert, key } = authority.issue('broker');
  const oneLine = (pem: string) => pem.replaceAll('\n', ' ');
  const ports = { SASL_SSL: await freePort(), SSL: await freePort(), SASL_PLAINTEXT: await freePort() };
  const scram = 'org.apache.kafka.common.security.scram.ScramLoginModule required;';
  const plainUsers = Object.entries(PASSWORDS).map(
    ([user, password]) => `user_${user}=${JSON.stringify(password)}`,
  );
  const broker = await startKafka({
    listeners: ports,
    formatArguments: Object.entries(PASSWORDS).flatMap(scramArguments),
    conf: {
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      // Whoever comes by the plain port: the broker itself, and the test as its administrator.
      'super.users': 'User:ANONYMOUS',
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.key': oneLine(key),
      'ssl.keystore.certificate.chain': oneLine(cert),
      'ssl.truststore.type': 'PEM',
      'ssl.truststore.location': authority.caFile,
      'listener.name.ssl.ssl.client.auth': 'required',
      'ssl.principal.mapping.rules': 'RULE:^CN=(.*)$/$1/',
      'listener.name.sasl_ssl.sasl.enabled.mechanisms': 'SCRAM-SHA-512,PLAIN',
      'listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config': scram,
      'listener.name.sasl_ssl.plain.sasl.jaas.config': `org.apache.kafka.common.security.plain.PlainLoginModule required ${plainUsers.join(' ')};`,
      'listener.name.sasl_plaintext.sasl.enabled.mechanisms': 'SCRAM-SHA-256',
      'listener.name.sasl_plaintext.scram-sha-256.sasl.jaas.config': scram,
    },
  });
  const kafka = new Kafka({ brokers: [broker.brokers], logLevel: logLevel.NOTHING });
  const admin = kafka.admin();

  const allow = (
    user: string,
    operations: number[],
    resourceType: number,
    resourceName: string,
    pattern = LITERAL,
  ) =>
    admin.createAcls({
      acl: operations.map((operation) => ({
        principal: `User:${user}`,
        host: '*',
        permissionType: AclPermissionTypes.ALLOW,
        ...{ operation, resourceType, resourceName, resourcePatternType: pattern },
      })),
    });
  await allow('jobs', [WRITE], TOPIC, 'flintwheel.job-reports');
  await allow('services', [READ, WRITE, CREATE], TOPIC, 'flintwheel.', PREFIXED);
  await allow('services', [READ], GROUP, 'flintwheel.', PREFIXED);

  return {
    authority,
    kafka,
    admin,
    address: (protocol: keyof typeof ports, host = '127.0.0.1') => `${host}:${ports[protocol]}`,
    letJobsJoin: (group: string) => allow('jobs', [READ], GROUP, group),
    letServicesRead: (topic: string) => allow('services', [READ], TOPIC, topic),
    async dispose() {
      await admin.disconnect();
      await broker.dispose();
      authority.dispose();
    },
  };
}
