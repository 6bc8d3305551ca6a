import { expectFewDoubts, launchUnderKills } from './kills';

it('leaves at most two launches in doubt at each kill without the kit, and launches no job twice', async () => {
  expectFewDoubts(await launchUnderKills({ runs: 6, kills: 2 }));
});
