import { describeFilter, formatAge, formatInZone, plain, webAddress } from './text';

it('makes a link of a web address only', () => {
  const good = ['http://yarn:8088/proxy/application_1/', 'HTTPS://spark.example.com'];
  const bad = [
    'javascript:alert(1)',
    ' javascript://http://x',
    'data:text/html,x',
    '//host/path',
    '/v1/runs',
    'http://',
    null,
  ];
  expect(good.map(webAddress)).toEqual(good);
  expect(bad.map(webAddress)).toEqual(bad.map(() => undefined));
});

it("drops a terminal's colours, and shows what would reorder or hide text", () => {
  expect(plain('\u001b[31mred\u001b[0m\r\na\u202eb\u0008\tü')).toBe('red\na\\u202eb\\u0008\tü');
});

it('tells an age by its largest unit', () => {
  expect([1000, 90_000, -7_300_000].map(formatAge)).toEqual(['just now', '1m ago', 'in 2h']);
});

it('tells a time with its zone, also across a change of the clocks', () => {
  expect(
    ['2026-10-25T00:30Z', '2026-10-25T23:30:00.000Z'].map((at) => formatInZone(at, 'Europe/Berlin')),
  ).toEqual(['2026-10-25 02:30 Europe/Berlin', '2026-10-26 00:30 Europe/Berlin']);
});

it('keeps a value with a comma apart from two values', () => {
  expect(describeFilter({ city: ['Berlin, Mitte', 'Oslo'] })).toBe('city "Berlin, Mitte", Oslo');
});
