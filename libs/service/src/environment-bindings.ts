// Turns Cloud Foundry's service bindings into variables. No message repeats a credential.
import { readFileSync } from 'node:fs';
import { type Credentials, kafkaVariables, postgresVariables } from './environment-credentials';
import { parseJson } from './parse-json';
import { SettingsError } from './settings-error';

interface Binding {
  /** The service instance's name. */
  name: string;
  /** What the user called it: the instance's name, the binding's, and the tags. */
  aliases: string[];
  /** What its broker calls it: the offering and the tags. */
  kinds: string[];
  credentials: Credentials;
}

const SETTINGS = 'flintwheel-settings';

const SERVERS = [
  {
    variable: 'DATABASE_URL',
    alias: 'flintwheel-postgres',
    title: 'Postgres',
    lacks: 'a `uri` that starts with postgres://, or a `hostname` and a `dbname`',
    offers: ({ kinds, credentials: { uri } }: Binding) =>
      typeof uri === 'string' && uri.includes('://')
        ? /^postgres(ql)?:/.test(uri)
        : kinds.some((kind) => /postgres/i.test(kind)),
    read: postgresVariables,
  },
  {
    variable: 'KAFKA_BROKERS',
    alias: 'flintwheel-kafka',
    title: 'Kafka',
    lacks: '`brokers`, `bootstrap_servers`, or a `hostname` and a `port`',
    offers: ({ kinds, credentials }: Binding) =>
      'kafka_brokers_sasl' in credentials || kinds.some((kind) => /kafka/i.test(kind)),
    read: kafkaVariables,
  },
];

/** The variables, over those of the settings binding, over those of the Postgres and Kafka bindings. */
export function withBindings(variables: NodeJS.Dict<string>): NodeJS.Dict<string> {
  const bindings = readBindings(variables);
  if (bindings.length === 0) return variables;
  const explicit = Object.entries(variables).filter(
    ([name, value]) => value && !(name === 'DATABASE_URL' && isPlatformsChoice(value, bindings)),
  );
  const problems: string[] = [];
  const given = { ...readSettingsBindings(bindings, problems), ...Object.fromEntries(explicit) };

  const bound: NodeJS.Dict<string> = {};
  // A binding's password is for its own server alone, so nothing is taken from one that is overridden.
  for (const server of SERVERS.filter(({ variable }) => !given[variable])) {
    const named = bindings.filter(({ aliases }) => aliases.includes(server.alias));
    const candidates = named.length > 0 ? named : bindings.filter(server.offers);
    const [binding, rival] = candidates;
    if (rival) {
      problems.push(
        `VCAP_SERVICES has several ${server.title} services: ${namesOf(candidates)}. ` +
          `Bind only one of them as ${server.alias}, with \`cf bind-service --binding-name\`.`,
      );
    } else if (binding) {
      Object.assign(bound, server.read(binding.credentials, given));
      if (!bound[server.variable])
        problems.push(`VCAP_SERVICES: the credentials of ${namesOf([binding])} need ${server.lacks}.`);
    }
  }
  if (problems.length > 0) throw new SettingsError(problems);
  return { ...bound, ...given };
}

/** Cloud Foundry sets DATABASE_URL itself, to the first database that is bound, with its scheme respelt. */
function isPlatformsChoice(url: string, bindings: Binding[]): boolean {
  const afterScheme = (text: string) => text.slice(text.indexOf(':'));
  return bindings.some(
    ({ credentials: { uri } }) => typeof uri === 'string' && afterScheme(uri) === afterScheme(url),
  );
}

function readSettingsBindings(bindings: Binding[], problems: string[]): NodeJS.Dict<string> {
  const holders = bindings.filter(({ aliases }) => aliases.includes(SETTINGS));
  const settings: NodeJS.Dict<string> = {};
  for (const [name, value] of holders.flatMap(({ credentials }) => Object.entries(credentials))) {
    if (value === null) continue;
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    if (Object.hasOwn(settings, name) && settings[name] !== text) {
      const rivals = holders.filter(({ credentials }) => name in credentials);
      problems.push(`VCAP_SERVICES gives ${name} different values in ${namesOf(rivals)}. Keep one.`);
    }
    settings[name] = text;
  }
  return settings;
}

const namesOf = (bindings: Binding[]) => bindings.map(({ name }) => JSON.stringify(name)).join(', ');

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const textsIn = (...values: unknown[]) => values.flat().filter((value) => typeof value === 'string');

function readBindings({ VCAP_SERVICES, VCAP_SERVICES_FILE_PATH }: NodeJS.Dict<string>): Binding[] {
  const text = VCAP_SERVICES_FILE_PATH ? readBindingsFile(VCAP_SERVICES_FILE_PATH) : VCAP_SERVICES;
  if (!text) return [];
  const wrong = new SettingsError([
    'VCAP_SERVICES must be a JSON object with a list of bindings for each service.',
  ]);
  const offerings = parseJson(text.trim());
  if (!isObject(offerings)) throw wrong;
  return Object.entries(offerings).flatMap(([offering, list]) => {
    if (!Array.isArray(list) || !list.every(isObject)) throw wrong;
    return list.map(({ name, instance_name, binding_name, tags, credentials }) => ({
      name: textsIn(instance_name, name)[0] ?? offering,
      aliases: textsIn(name, instance_name, binding_name, tags),
      kinds: textsIn(offering, tags),
      credentials: isObject(credentials) ? credentials : {},
    }));
  });
}

function readBindingsFile(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    throw new SettingsError([
      `VCAP_SERVICES_FILE_PATH cannot be read (${(error as NodeJS.ErrnoException).code}).`,
    ]);
  }
}
