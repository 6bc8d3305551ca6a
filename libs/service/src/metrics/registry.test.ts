import { Metrics } from '.';

const samplesOf = async (metrics) =>
  (await metrics.scrape(() => undefined)).split('\n').filter((line) => /^\w/.test(line));

afterEach(() => jest.useRealTimers());

it('leaves out the gauges of a source that hangs, and does not ask it twice', async () => {
  jest.useFakeTimers();
  const metrics = new Metrics();
  const read = jest
    .fn()
    .mockResolvedValueOnce(3)
    .mockReturnValue(new Promise(() => undefined));
  metrics.sample('slow', read, { depth: { help: 'Depth.', of: (depth) => depth } });
  metrics.sample('quick', () => 1, { size: { help: 'Size.', of: (size) => size } });
  expect(await samplesOf(metrics)).toContain('depth 3');
  expect(jest.getTimerCount()).toBe(0);
  for (let scrape = 0; scrape < 2; scrape++) {
    const [samples] = await Promise.all([samplesOf(metrics), jest.runAllTimersAsync()]);
    expect(samples.sort()).toEqual([
      'flintwheel_metrics_source_up{source="quick"} 1',
      'flintwheel_metrics_source_up{source="slow"} 0',
      'size 1',
    ]);
  }
  expect(read).toHaveBeenCalledTimes(2);
});

it("adds up what lies beyond a label's first 500 values", async () => {
  const metrics = new Metrics();
  const each = Array.from({ length: 600 }, (_, index) => [{ pipeline: `p${index}` }, 1]);
  metrics.sample('work', () => each, { runs: { help: 'Runs.', labels: ['pipeline'], of: (all) => all } });
  const samples = (await samplesOf(metrics)).filter((line) => line.startsWith('runs'));
  expect([samples.length, samples.at(-1)]).toEqual([501, 'runs{pipeline="(other)"} 100']);
});
