import { describeBounds, scaleOf } from './rule-scale';

const rows = { value: '2', failed: 10, evaluated: 500 };

it.each([
  [{ rowCount: { min: '1' } }, { value: '500' }, ['rows', 500, 1, null]],
  [{ aggregate: 'mean', min: '1', max: '9' }, { value: 'NaN' }, ['value', null, 1, 9]],
  [{ freshness: 'at', maxAge: '2h' }, { value: '60.5' }, ['seconds old', 60.5, null, 7200]],
  [{ change: 'rowCount', maxPercent: '25' }, { value: '1.1' }, ['times the usual', 1.1, 0.75, 1.25]],
  [{ change: 'rowCount', minRatio: '0.5' }, { value: null }, ['times the usual', null, 0.5, null]],
  [{ rowCount: { min: '{{ least }}' } }, { value: '5', bounds: { min: '7' } }, ['rows', 5, 7, null]],
  [{ schema: {} }, { failed: 2 }, ['problems', 2, null, 0]],
  // The bounds of a range are for each row, and not for what is drawn.
  [{ range: 'amount', min: '5' }, rows, ['failing rows', 10, null, 0]],
  [{ notNull: ['id'] }, { failed: 0, evaluated: 0 }, ['failing rows', null, null, 0]],
  [{ notNull: ['id'], maxFailedPercent: '3' }, rows, ['% failing', 2, null, 3]],
  [{ notNull: ['id'], maxFailedPercent: '3', maxFailedRows: '5' }, rows, ['% failing', 2, null, 1]],
])('puts %j on one scale with its bounds', (rule, result, [unit, value, min, max]) => {
  expect(scaleOf(rule, result)).toEqual({ unit, value, min, max });
});

it.each([
  [
    { rowCount: { min: '1000010', max: '1000060' } },
    undefined,
    'at least 1,000,010 and at most 1,000,060 rows',
  ],
  [{ rowCount: { min: '{{ least }}' } }, undefined, 'at least {{ least }} rows'],
  [{ rowCount: { min: '{{ least }}' } }, { bounds: { min: '1' } }, 'at least 1 row'],
  [{ aggregate: 'sum', max: '-90071992547409931.00001' }, undefined, 'at most -90,071,992,547,409,931.00001'],
  [{ range: 'day', min: '2026-01-01' }, undefined, 'each value at least 2026-01-01, with no row failing'],
  [{ freshness: 'at', maxAge: '26h' }, undefined, 'at most 26h old'],
  [{ change: 'rowCount', maxPercent: '25' }, undefined, 'within 25% of the usual'],
  [
    { notNull: ['id'], maxFailedPercent: '0.5', maxFailedRows: '5000' },
    undefined,
    'at most 5,000 and 0.5% of the rows failing',
  ],
])('tells the bounds of %j exactly', (rule, result, text) => expect(describeBounds(rule, result)).toBe(text));
