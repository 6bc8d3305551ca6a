import { expectWholeBackfill, startForBackfills } from './backfill';

const APIS = ['saveAsTable', 'insertInto', 'save'];
const ROUNDS = Array.from({ length: 10 }, (_, round) => [round + 1, APIS[round % APIS.length]]);

let product;
beforeAll(async () => {
  product = await startForBackfills();
});

test.each(ROUNDS)(
  'backfill %d of eight days, by %s, leaves exactly the right rows',
  (_, api) => expectWholeBackfill(product, api, 8),
  600_000,
);
