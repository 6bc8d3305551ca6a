// The generated pages of the manual say what the code says.
import { fieldsReference } from '../../tools/reference/fields';
import { GENERATED_PAGES, regenerate } from '../../tools/reference/pages';

test.each(GENERATED_PAGES)('docs/reference/%s is current; if not, run npm run docs', async (page) => {
  const { current, wanted } = await regenerate(page);
  expect(current).toBe(wanted);
});

test('a new kind of job gets a row among the fields of a job, and a table for its own', () => {
  const optional = (schema) => ({ anyOf: [schema, { type: 'null' }] });
  const call = {
    type: 'object',
    description: 'Calls a service.',
    properties: {
      to: { type: 'string', description: 'Where | whom.' },
      verb: optional({ type: 'string', enum: ['GET', 'PUT'], description: 'How.' }),
      body: optional({ $ref: '#/definitions/json', description: 'What.' }),
    },
    required: ['to'],
  };
  const kinds = [
    { properties: { sql: { type: 'string', description: 'Runs SQL.' } }, required: ['sql'] },
    { properties: { call: optional(call) } },
  ];
  const page = fieldsReference({
    properties: { jobs: { type: 'object', additionalProperties: { anyOf: kinds } } },
  });
  expect(page.split('\n').filter((line) => /^(#|\| `)/.test(line))).toEqual([
    '## Top level',
    '| `jobs` | map |  |',
    '## `jobs.NAME`',
    '| `sql` | text | Runs SQL. |',
    '| `call` | map | Calls a service. |',
    '## `jobs.NAME.call`',
    '| `to` (required) | text | Where \\| whom. |',
    '| `verb` | `GET` or `PUT` | How. |',
    '| `body` | any value | What. |',
  ]);
});
