import { CronExpressionParser } from 'cron-parser';
import { fuzzing } from '@flintwheel/testing';
import fc from 'fast-check';
import { latestTick, ticksAfter } from '..';
import { pipeline, take } from '../test-support/definitions';

const NEW_YORK = 'timezone: America/New_York';
const scheduled = (type, fields) => pipeline(`params: { t: { type: ${type} } }\nschedule: { ${fields} }`);
const show = ({ at, params }) => `${at.toISOString().slice(0, 16)} ${params[0].t}`;
const ticks = (type, fields, after, count) =>
  take(ticksAfter(scheduled(type, fields), new Date(after)), count).map(show);

describe('when the clocks change', () => {
  test('a skipped daily time fires at the first valid instant', () => {
    expect(ticks('date', `cron: 30 2 * * *, ${NEW_YORK}`, '2021-03-13', 3)).toEqual([
      '2021-03-13T07:30 2021-03-13',
      '2021-03-14T07:00 2021-03-14',
      '2021-03-15T06:30 2021-03-15',
    ]);
  });

  test('a repeated daily time fires once, also for a scheduler that starts between the two', () => {
    const fields = `cron: 30 1 * * *, ${NEW_YORK}`;
    expect(ticks('date', fields, '2021-11-07', 2)).toEqual([
      '2021-11-07T05:30 2021-11-07',
      '2021-11-08T06:30 2021-11-08',
    ]);
    expect(ticks('date', fields, '2021-11-07T06:10Z', 1)).toEqual(['2021-11-08T06:30 2021-11-08']);
    expect(show(latestTick(scheduled('date', fields), new Date('2021-11-07T06:45Z')))).toBe(
      '2021-11-07T05:30 2021-11-07',
    );
  });

  test('an hourly schedule runs in both repeated hours, with distinct keys', () => {
    expect(ticks('hour', `cron: 0 * * * *, ${NEW_YORK}`, '2021-11-07T04:30Z', 3)).toEqual([
      '2021-11-07T05:00 2021-11-07T05:00Z',
      '2021-11-07T06:00 2021-11-07T06:00Z',
      '2021-11-07T07:00 2021-11-07T07:00Z',
    ]);
  });

  // Havana and Santiago change at midnight, and Lord Howe by half an hour.
  test.each(['Europe/Berlin', 'America/Havana', 'America/Santiago', 'Australia/Lord_Howe'])(
    'a year in %s has each date and each hour once',
    (zone) => {
      const steps = (type, fields, count) => {
        const def = scheduled(type, `${fields}, timezone: ${zone}`);
        const times = take(ticksAfter(def, new Date('2021-01-01')), count).map(({ params }) =>
          Date.parse(params[0].t),
        );
        return [...new Set(times.slice(1).map((ms, index) => (ms - times[index]) / 3_600_000))];
      };
      for (const cron of ['0 0 * * *', '30 2 * * *', '30 23 * * *']) {
        expect(steps('date', `cron: ${cron}, offset: -1d`, 366)).toEqual([24]);
      }
      expect(steps('hour', 'cron: 5 * * * *, offset: -1h', 366 * 24)).toEqual([1]);
    },
  );
});

test.each([
  ['date', 'cron: 0 6 L * *', ['2028-01-31T06:00 2028-01-31', '2028-02-29T06:00 2028-02-29']],
  ['date', 'cron: 0 6 * * 5L', ['2028-01-28T06:00 2028-01-28', '2028-02-25T06:00 2028-02-25']],
  ['date', 'cron: "0 6 * * MON#2"', ['2028-01-10T06:00 2028-01-10', '2028-02-14T06:00 2028-02-14']],
  ['date', 'cron: 0 6 4 * MON', ['2028-01-03T06:00 2028-01-03', '2028-01-04T06:00 2028-01-04']],
  ['date', 'cron: 0 0 29 2 *', ['2028-02-29T00:00 2028-02-29', '2032-02-29T00:00 2032-02-29']],
  ['date', 'cron: 0 1 * * *, timezone: Asia/Tokyo, offset: -1d', ['2028-01-01T16:00 2028-01-01']],
  ['date', 'cron: 0 0 * * *, timezone: Asia/Tokyo, start: 2028-03-01', ['2028-02-29T15:00 2028-03-01']],
  ['month', 'cron: 0 3 1 * *, offset: -1mo', ['2028-01-01T03:00 2027-12', '2028-02-01T03:00 2028-01']],
  ['hour', 'cron: 10 * * * *, offset: -1h', ['2028-01-01T00:10 2027-12-31T23:00Z']],
  ['hour', 'cron: 0 * * * *, timezone: Asia/Kolkata', ['2028-01-01T00:30 2028-01-01T00:30Z']],
  ['minute', 'cron: "*/15 * * * *", offset: -15m', ['2028-01-01T00:15 2028-01-01T00:00Z']],
  [
    'hour',
    'cron: ["0 */2 * * *", "0 2-3 * * *"]',
    ['02', '03', '04'].map((h) => `2028-01-01T${h}:00 2028-01-01T${h}:00Z`),
  ],
])('a %s with { %s }', (type, fields, expected) => {
  expect(ticks(type, fields, '2028-01-01T00:00Z', expected.length)).toEqual(expected);
});

// 2028 begins on a Saturday.
test.each([
  ['0 6 * * SAT-SUN', '01-01 01-02 01-08 01-09'],
  ['0 6 * * fri-mon', '01-01 01-02 01-03 01-07'],
  ['0 6 * * 6-0', '01-01 01-02 01-08'],
  ['0 6 * * MON-SUN', '01-01 01-02 01-03 01-04 01-05 01-06 01-07 01-08'],
  ['0 6 * * FRI-TUE/2', '01-02 01-04 01-07 01-09'],
  ['0 6 * * Monday,thurs', '01-03 01-06 01-10'],
  ['0 6 * * 0,7,SUN,1-2,2', '01-02 01-03 01-04 01-09'],
  ['0 6 * * MON#1,MON#3', '01-03 01-17 02-07'],
  ['0 6 * * L5', '01-28 02-25'],
  ['0 6 30-2 * *', '01-01 01-02 01-30 01-31 02-01'],
  ['0 6 1 November-February *', '01-01 02-01 11-01 12-01'],
  ['0 6 l * *', '01-31 02-29'],
  ['0 6 L-2 * *', '01-29 02-27'],
  ['0 6 LW 1,4,9 *', '01-31 04-28 09-29'],
  ['0 6 1W 1,2,10 *', '01-03 02-01 10-02'],
  ['0 6 15w * *', '01-14 02-15'],
  ['0 6 31W * *', '01-31 03-31 05-31'],
  ['0 0 6 ? * MON-FRI', '01-03 01-04'],
  ['0 0 6 2 * ? *', '01-02 02-02'],
  ['0 6 ? * SAT-SUN *', '01-01 01-02 01-08'],
  ['0 6 */2 * SAT', '01-01 01-03 01-05 01-07 01-08'],
])('%s fires at six on %s', (cron, days) => {
  const expected = days.split(' ').map((day) => `2028-${day}T06:00 2028-${day}`);
  expect(ticks('date', `cron: "${cron}"`, '2028-01-01', expected.length)).toEqual(expected);
});

test.each([
  ['0 22-1 * * *', '01-01T01:00 01-01T22:00 01-01T23:00 01-02T00:00'],
  ['50-10/10 3 * * *', '01-01T03:00 01-01T03:10 01-01T03:50'],
  ['@midnight', '01-02T00:00'],
  ['@DAILY', '01-02T00:00'],
  ['@quarterly', '04-01T00:00 07-01T00:00'],
])('%s fires at %s', (cron, times) => {
  const found = ticks('minute', `cron: "${cron}"`, '2028-01-01', times.split(' ').length);
  expect(found.map((tick) => tick.slice(5, 16)).join(' ')).toBe(times);
});

test.each([
  ['0 0 6 ? * 2', /name the days of the week/],
  ['30 0 6 * * ?', /has 6 fields/],
  ['0 6 * * ? 2030', /has 6 fields/],
  ['CRON_TZ=UTC 0 6 * * *', /"timezone"/],
  ['0 6 15W * MON', /15W needs \*/],
  ['0 6 * * L', /not valid/],
  ['0 25-2 * * *', /not valid/],
  ['0 6 * * SAT-SUN/9', /longer than its field/],
  ['0 6 * * MONSTER', /not valid/],
])('%s is refused', (cron, message) => {
  expect(() => scheduled('date', `cron: "${cron}"`)).toThrow(message);
});

test('an expression that needs no rewriting is stored as it was written', () => {
  const cron = ['*/15 9-17 ? JAN,dec mon-FRI', '0 6 */2 * SAT', '0 6 1,L * 5L', '@weekly'];
  expect(scheduled('minute', `cron: ${JSON.stringify(cron)}`).schedule.cron).toEqual(cron);
});

test('a tick makes one partition for each combination of values', () => {
  const def = pipeline(
    'params: { a: { values: [1, 2] }, b: { values: [x, y] }, c: { default: z } }\nschedule: { cron: "@daily" }',
  );
  expect(latestTick(def, new Date(0)).params.map(({ a, b, c }) => a + b + c)).toEqual([
    '1xz',
    '1yz',
    '2xz',
    '2yz',
  ]);
});

test('there is no tick before the start, or without a schedule', () => {
  const def = scheduled('date', 'cron: 0 6 * * *, start: 2026-01-01');
  expect(latestTick(def, new Date('2026-01-01T05:59:59Z'))).toBeUndefined();
  expect(show(latestTick(def, new Date('2026-01-01T06:00Z')))).toBe('2026-01-01T06:00 2026-01-01');
  expect([...ticksAfter(pipeline(''), new Date(0))]).toEqual([]);
});

test("agrees with cron-parser's own iterator where clocks never change, in both directions", () => {
  const crons = fc.tuple(
    fc.constantFrom('0', '*/20', '5,59'),
    fc.constantFrom('*', '0', '23', '9-17/4'),
    fc.constantFrom('*', '1', '28', 'L', '*/10', '1,L'),
    fc.constantFrom('*', '2', 'JAN,DEC'),
    fc.constantFrom('*', '1-5', '0', '7', '5L'),
  );
  const zones = fc.constantFrom('UTC', 'Asia/Kathmandu', 'Pacific/Honolulu', 'Pacific/Kiritimati');
  const property = fc.property(crons, zones, fc.integer({ min: 1.7e12, max: 1.9e12 }), (fields, tz, ms) => {
    const cron = fields.join(' ');
    const def = scheduled('minute', `cron: "${cron}", timezone: ${tz}`);
    const ours = take(ticksAfter(def, new Date(ms)), 3).map(({ at }) => +at);
    const theirs = CronExpressionParser.parse(cron, { tz, currentDate: new Date(ms) }).take(3);
    expect(ours).toEqual(theirs.map((date) => date.getTime()));
    expect(+latestTick(def, new Date(ours[2] - 1)).at).toBe(ours[1]);
  });
  fc.assert(property, fuzzing(30));
});
