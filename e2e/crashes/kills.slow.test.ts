import { expectFewDoubts, launchUnderKills } from './kills';

it('launches none of 600 jobs twice under 20 kills without the kit, and never fills the pool', async () => {
  const outcome = await launchUnderKills({ runs: 40, kills: 20 });
  console.log(JSON.stringify(outcome));
  expectFewDoubts(outcome);
}, 1_200_000);
