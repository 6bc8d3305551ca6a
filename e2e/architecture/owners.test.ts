// The first line of each file in prisma/models names the folders whose code may write its tables.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const ROOT = join(__dirname, '../..');
const textOf = (path) => readFileSync(join(ROOT, path), 'utf8');
const filesIn = (folder) =>
  readdirSync(join(ROOT, folder), { recursive: true }).map((name) => join(folder, name));

const sources = [...filesIn('apps'), ...filesIn('libs')]
  .filter(
    (path) =>
      path.endsWith('.ts') && !/\.test\.|test-support|^libs\/testing|generated|node_modules/.test(path),
  )
  .map((path) => ({ path, text: textOf(path) }));

const tables = filesIn('prisma/models').flatMap((file) => {
  const owners = /^\/\/ Owned by (.+?)\.(?: |$)/m.exec(textOf(file))[1].split(' and ');
  return [...textOf(file).matchAll(/^model (\w+) \{[^]*?@@map\("(\w+)"\)/gm)].map(([, model, table]) => ({
    model,
    table,
    owners,
  }));
});

function writersOf({ model, table }) {
  const client = model[0].toLowerCase() + model.slice(1);
  const writes = new RegExp(
    String.raw`\.${client}\s*\.(create|update|upsert|delete)|(INSERT INTO|UPDATE|DELETE FROM) ${table}\b|(insert|deleteSome)\(\s*(db,\s*)?'${table}'`,
  );
  return sources.filter(({ text }) => writes.test(text)).map(({ path }) => path);
}

it('finds the writers of a table, by Prisma and by SQL', () => {
  expect(writersOf({ model: 'Alert', table: 'alerts' }).sort()).toEqual([
    'libs/engine/src/postgres/alerts.ts',
    'libs/engine/src/postgres/write.ts',
    'libs/engine/src/pruning/index.ts',
  ]);
});

it.each(tables)('only $owners writes $table', (table) => {
  expect(
    writersOf(table).filter((path) => !table.owners.some((owner) => path.startsWith(`${owner}/`))),
  ).toEqual([]);
});
