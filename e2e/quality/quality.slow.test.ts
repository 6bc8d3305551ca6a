// The suites are one test file so that they share one Spark context.
import { useProduct } from './spark';

useProduct({ 'job-scheduler': 1, 'data-quality': 1, 'state-reconciler': 1, 'heartbeat-keeper': 1 });

const SUITES = [
  'counting',
  'bad-input',
  'traps',
  'types',
  'command',
  'gate',
  'columns',
  'text-files',
  'as-the-job',
];

describe.each(SUITES)('%s', (suite) => {
  jest.requireActual(`./${suite}`);
});
