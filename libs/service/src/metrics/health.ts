import type { Health, Readiness } from '../health';
import type { Metrics } from './registry';

const CONSUMER_PREFIX = 'consumer ';

/** What a replica's consumers have noted of themselves. */
export const consumersIn = ({ details }: Readiness) =>
  Object.entries(details)
    .filter(([key]) => key.startsWith(CONSUMER_PREFIX))
    .map(([key, status]) => ({
      name: key.slice(CONSUMER_PREFIX.length),
      ...(status as { connected: boolean; lag?: number; problem?: string }),
    }));

/** What /readyz says, as figures. */
export function sampleHealth(metrics: Metrics, health: Health, serviceName: string): void {
  metrics.sample('health', () => health.readiness(), {
    flintwheel_service_ready: {
      help: 'Whether this replica is ready.',
      labels: ['service_name'],
      of: ({ status }) => [[{ service_name: serviceName }, Number(status !== 'unavailable')]],
    },
    flintwheel_dependency_up: {
      help: 'Whether the dependency answers its probe and its callers. Absent until it has been asked.',
      labels: ['service_name', 'dependency'],
      of: ({ dependencies }) =>
        Object.entries(dependencies)
          .filter(([, state]) => state !== 'starting')
          .map(([dependency, state]) => [{ service_name: serviceName, dependency }, Number(state === 'up')]),
    },
    flintwheel_consumer_connected: {
      help: "Whether this replica is a member of the consumer's group.",
      labels: ['consumer'],
      of: (readiness) =>
        consumersIn(readiness).map(({ name, connected }) => [{ consumer: name }, Number(connected)]),
    },
    flintwheel_consumer_lag_messages: {
      help: "Messages not yet handled in this replica's partitions, as of its last fetch.",
      labels: ['consumer'],
      // The partitions of one that is away are another replica's, which counts them.
      of: (readiness) =>
        consumersIn(readiness)
          .filter(({ connected }) => connected)
          .map(({ name, lag = 0 }) => [{ consumer: name }, lag]),
    },
  });
}
