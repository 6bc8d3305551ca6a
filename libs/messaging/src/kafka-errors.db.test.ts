import { startPlace } from './test-support/place';
import { TopicReader } from './topic-reader';

afterEach(() => jest.restoreAllMocks());

it('takes a partition without a leader for an outage only once that has lasted', async () => {
  const { runtime, bus } = (await startPlace()).replica();
  const error = await TopicReader.using(bus, (reader) =>
    reader.offsets(bus.prefixed('not-yet'), 'end'),
  ).catch((caught) => caught);
  bus.health.up();
  const stateAt = (seconds) => {
    jest.spyOn(performance, 'now').mockReturnValue(seconds * 1000);
    expect(runtime.health.blame(error)).toBe(true);
    return bus.health.state;
  };
  expect([0, 1, 60, 65, 70, 75].map(stateAt)).toEqual(['up', 'up', 'up', 'up', 'up', 'down']);
});

it('takes a broker that cannot be reached for an outage at once', async () => {
  const { runtime, bus } = (await startPlace()).replica({ KAFKA_BROKERS: ['127.0.0.1:1'] });
  await bus.ensureTopics().catch((error) => runtime.health.blame(error));
  expect(bus.health.state).toBe('down');
});
