import fc from 'fast-check';
import { membersOf, renderHttp, secretNames } from '..';
import { complaints, read, scope } from '../test-support/definitions';

const file = (http, rest = '') => `name: p
params: { who: { type: string }, n: { type: int }, date: { type: date } }
vars: { base: "https://example.test/v1", folder: a/b }
jobs:
  first: { http: { url: "https://example.test" } }
  call: { needs: first, http: ${http}${rest} }`;

function render(http, who = 'ada', reply = '{}') {
  const definition = read(file(http));
  const cells = Object.entries(membersOf(reply));
  return renderHttp(
    definition,
    definition.jobs[1],
    scope({
      params: { who, n: '7', date: '2026-12-30' },
      secret: (name) => ({ KEY: 'a+b&c\n', HOOK: 'https://hooks.test/T1/x?y=1' })[name],
      outputs: { first: Object.fromEntries(cells.map(([name, cell]) => [name, cell?.text ?? null])) },
      outputTypes: { first: Object.fromEntries(cells.map(([name, cell]) => [name, cell?.sparkType])) },
    }),
  );
}

it('is a GET with a time limit unless it says otherwise, and inherits no Spark setting', () => {
  const { jobs } = read(
    `${file('{ url: "{{ base }}", method: put }', ', timeout: 1h')}\ndefaults: { conf: { a: b }, file: a.py }`,
  );
  expect(jobs).toMatchObject([
    { kind: 'http', method: 'GET', timeoutMs: 600_000 },
    { method: 'PUT', timeoutMs: 3_600_000 },
  ]);
  expect(jobs[0].conf).toEqual({});
});

it('hands any text over unchanged, in a path, a query, JSON and a form', () => {
  const texts = fc.string({ unit: 'grapheme', minLength: 1 }).filter((text) => !/^\.\.?$/.test(text));
  fc.assert(
    fc.property(
      fc.oneof(
        texts,
        fc.constantFrom('a/../b?c=d&e#f', '"}, "admin": true', '{{ secrets.KEY }}', '%2e%2e', ' '),
      ),
      (who) => {
        const post = (rest) =>
          render(`{ method: POST, url: "{{ base }}/{{ who }}/x?q={{ who }}&z=1", ${rest} }`, who);
        const json = post('body: { who: "{{ who }}", in: ["<{{ who }}>"] }');
        const url = new URL(json.url);
        expect(url.pathname.split('/').map(decodeURIComponent)).toEqual(['', 'v1', who, 'x']);
        expect([...url.searchParams]).toEqual([
          ['q', who],
          ['z', '1'],
        ]);
        expect(JSON.parse(json.body)).toEqual({ who, in: [`<${who}>`] });
        const text = (type, body) => post(`headers: { content-type: ${type} }, body: '${body}'`).body;
        expect(JSON.parse(text('application/json', '{"who": "{{ who }}"}'))).toEqual({ who });
        expect([...new URLSearchParams(text('application/x-www-form-urlencoded', 'who={{ who }}'))]).toEqual([
          ['who', who],
        ]);
      },
    ),
    { seed: 1, numRuns: 60 },
  );
});

it.each([
  ['{{ base }}/{{ folder }}/{{ date }}', 'https://example.test/v1/a/b/2026-12-30'],
  ['{{ secrets.HOOK }}', 'https://hooks.test/T1/x?y=1'],
  ['https://x.test?key={{ secrets.KEY }}', 'https://x.test?key=a%2Bb%26c'],
  ['https://x.test/?q={{ who | url_encode }}', 'https://x.test/?q=a%26b'],
  ['https://x.test/?q={{ who | json }}&z={{ who | escape }}', 'https://x.test/?q=%22a%26b%22&z=a%26amp%3Bb'],
  ['{% if n > 1 %}{{ secrets.HOOK }}{% endif %}', 'https://hooks.test/T1/x?y=1'],
  ['{% capture q %}{{ who }}!{% endcapture %}https://x.test/?q={{ q }}', 'https://x.test/?q=a%26b!'],
  ['{{ base }}-{{ who }}', 'https://example.test/v1-a%26b'],
  ['https://x.test/{% raw %}{{ a }}{% endraw %}', 'https://x.test/{{ a }}'],
])('fills in the URL %s', (url, expected) => {
  expect(render(`{ url: "${url}" }`, 'a&b').url).toBe(expected);
});

it('keeps the types and digits of what is written, of parameters and of outputs', () => {
  const reply =
    '{"id": 9007199254740993, "ok": false, "none": null, "code": "007", "data": {"rows": [{"x": 1.50}]}}';
  const out = (path) => `"{{ jobs.first.output.${path} }}"`;
  const body = `{ a: 1.10, b: "2", c: True, d: ~, e: 010, f: NO, g: "{{ n }}", h: [${['id', 'ok', 'none', 'code', 'data.rows[0].x'].map(out)}], i: {} }`;
  expect(render(`{ method: POST, url: "{{ base }}", body: ${body} }`, 'ada', reply)).toMatchObject({
    headers: { 'Content-Type': 'application/json' },
    body: '{"a":1.10,"b":"2","c":true,"d":null,"e":"010","f":"NO","g":7,"h":[9007199254740993,false,null,"007",1.50],"i":{}}',
  });
});

it('hands on a list from a reply as a list, and counts its items', () => {
  const files = 'jobs.first.output.files';
  const body = (rest) =>
    render(`{ method: POST, url: "{{ base }}", ${rest} }`, '', '{"files": [1, {"a": "b"}]}').body;
  expect(body(`body: ["{{ ${files} }}", "{{ ${files} | size }}"]`)).toBe('[[1,{"a":"b"}],2]');
  expect(body(`headers: { Content-Type: application/json }, body: "[{{ ${files} | json }}]"`)).toBe(
    '[[1,{"a":"b"}]]',
  );
});

it('escapes values in XML, and leaves plain text as it is', () => {
  const body = (type) =>
    render(
      `{ method: PUT, url: "{{ base }}", headers: { Content-Type: ${type} }, body: "<a>{{ who }}</a>" }`,
      '<&',
    ).body;
  expect([body('text/xml'), body('text/plain')]).toEqual(['<a>&#60;&#38;</a>', '<a><&</a>']);
});

it('names its secrets, and gives their values for masking', () => {
  const http =
    '{ method: POST, url: "{{ secrets.HOOK }}", headers: { Authorization: "Bearer {{ secrets.KEY }}" } }';
  expect(secretNames(read(file(http)))).toEqual(['HOOK', 'KEY']);
  expect(render(http)).toMatchObject({
    headers: { Authorization: 'Bearer a+b&c' },
    secrets: ['https://hooks.test/T1/x?y=1', 'a+b&c'],
  });
});

it.each([
  ['{ url: "{{ base }}/{{ who }}/x" }', '..', /"\.\." as a part of its path/],
  [
    '{ url: "{{ base }}", headers: { X-Who: "{{ who }}" } }',
    'a\r\nX-Admin: 1',
    /header X-Who holds a line break/,
  ],
  ['{ url: "{{ base }}/{{ jobs.first.output.a.c }}" }', '', /the output of first has no a\.c/],
  ['{ url: "{{ base }}/{{ jobs.first.output.a.b }}" }', '', /a value is null/],
  [
    '{ url: "{{ base }}/{{ jobs.first.output.a }}/{{ jobs.first.output.a.b }}" }',
    '',
    /both a and a part of it/,
  ],
  ['{ url: "{{ base }}/items/{{ who }}" }', '', /an empty value/],
  [
    '{ url: "{% if n == 1 %}https://a.test/{% else %}https://{% endif %}{{ who }}" }',
    'b.test',
    /cannot choose the host/,
  ],
  ['{ url: "{{ secrets.KEY }}" }', '', /^The URL is not an http or https URL once filled in.$/],
])('refuses to fill in %s with %j', (http, who, message) => {
  expect(() => render(http, who, '{"a": {"b": null}}')).toThrow(message);
});

it.each([
  ['{ method: POST }', /has no "url"/],
  ['https://example.test', /must be a map/],
  ['{ url: example.test/x }', /is not a URL. Begin it with http/],
  ['{ url: "file:///etc/passwd" }', /is not a URL/],
  ['{ url: "https://example.test{{ who }}/x" }', /cannot choose the host/],
  ['{ url: "{{ jobs.first.output.next }}" }', /cannot choose the host/],
  ['{ url: "{% assign h = who %}https://{{ h }}/" }', /cannot choose the host/],
  ['{ url: "{{ base }}", header: { a: b } }', /Did you mean "headers"/],
  ['{ url: "{{ base }}", method: FETCH, body: { a: b } }', /Write one of: GET/],
  ['{ url: "{{ base }}", headers: { "a b": c } }', /not the name of a header/],
  ['{ url: "{{ base }}", headers: { A: b, a: c } }', /given twice/],
  ['{ url: "{{ base }}", body: { a: b } }', /A GET has no body/],
  ['{ url: "{{ base }}", method: POST, body: "a={{ who }}" }', /Add a Content-Type/],
  ['{ url: "{{ base }}", method: POST, body: { a: "{{ woh }}" } }', /neither a parameter nor a var/],
  ['{ url: "{{ base }}" }, file: a.py', /"file" has no place in a job that already has a call to make/],
  ['{ url: "{{ base }}" }, conf: { a: b }', /no Spark settings/],
])('refuses %s, on its line', (http, message) => {
  expect(complaints(file(http))).toEqual([expect.stringMatching(new RegExp(`^6: .*${message.source}`))]);
});
