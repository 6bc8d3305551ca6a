import { testBatchesSideBySide, testBatchWrites, testHeldBatch } from './batches';
import { testCommitConflicts, testDeletes, testRowChanges, testStaleRows } from './conflicts';
import { isOfHive, kindOf, onBothStores } from './kinds';
import { testLateWriter, testOldLocations } from './old-locations';
import { testPublishing, testPublishingBesideOthers } from './publishing';
import { testRefusals } from './refusals';
import { useLake } from './rig';
import { testKilledDriver, testWrites } from './writes';

useLake(['iceberg', 'delta', 's3']);

const KINDS = onBothStores('parquet', 'external parquet', 'unpartitioned stored as orc', 'iceberg', 'delta');

describe.each(KINDS)('$title', (kind) => {
  describe('writes', () => testWrites(kind));
  if (kind.format === 'delta') return;
  describe('publishing', () => {
    testPublishing(kind);
    if (!kind.isWhole) testPublishingBesideOthers(kind);
  });
});

describe('edges', () => {
  testOldLocations();
  testLateWriter();
  testRefusals(['parquet', 'iceberg', 'delta']);
  testRowChanges();
  testDeletes();
  testStaleRows();
  testCommitConflicts(['iceberg', 'delta']);
});

describe('batches', () => {
  testBatchWrites(KINDS.filter(isOfHive));
  testBatchesSideBySide(['parquet on s3', 'external parquet on s3', 'iceberg on s3'].map(kindOf));
  testHeldBatch(kindOf('iceberg on s3'));
});

// Last, since each waits for a new context.
describe.each(KINDS)('kills: $title', testKilledDriver);
