import { nextMove } from './moves';

const LIMITS = { launchGraceMs: 60_000, startLimitMs: 600_000 };
const GIVEN_UP = {
  postedAtMs: 0,
  known: true,
  endedAtMs: null,
  wasUnknown: false,
  stop: 'never_started',
  state: 'stuck',
  appId: null,
  uiUrl: null,
};
const moveFor = (batch, watch = {}) => nextMove({ ...GIVEN_UP, ...watch }, batch, 601_000, LIMITS);

it('stops a batch that never started, but not one that has started since', () => {
  expect(moveFor({ state: 'starting', appId: null })).toEqual({ kind: 'stop' });
  expect(moveFor({ state: 'alive', appId: 'application_1' })).toEqual({ kind: 'note', state: 'alive' });
  expect(moveFor({ state: 'alive', appId: 'application_1' }, { stop: 'timeout' })).toEqual({
    kind: 'stop',
  });
});

it('looks for a missing batch for the start limit after it was given up, however old it was', () => {
  const missing = { stop: 'abandoned', state: 'missing', postedAtMs: -3_600_000 };
  expect(moveFor({ state: 'missing' }, { ...missing, endedAtMs: 600_000 })).toEqual({ kind: 'none' });
  expect(moveFor({ state: 'missing' }, { ...missing, endedAtMs: 0 })).toEqual({ kind: 'unwatch' });
});
