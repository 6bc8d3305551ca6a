// The quick part of lake.slow.test.ts.
import { testHeldBatch } from './batches';
import { kindOf } from './kinds';
import { testOldLocations } from './old-locations';
import { testPublishing } from './publishing';
import { useLake } from './rig';
import { testWrites } from './writes';

// Beside the other tests, a reader can stall for longer than the default pause, which the slow suite keeps.
useLake(['iceberg'], async () => ({ 'spark.flintwheel.readerPause': '3s' }));

const [parquet, iceberg] = ['parquet on disk', 'iceberg on disk'].map(kindOf);

describe('parquet', () => {
  testWrites(parquet);
  testOldLocations();
});
describe.each([parquet, iceberg])('$title', testPublishing);
describe('a batch', () => testHeldBatch(iceberg));
