// The local stack's own settings hide what Livy's defaults do. The suites share one Livy and one product.
import { useStockLivy } from './rig';

useStockLivy();

describe.each(['batches', 'contexts'])('%s', (suite) => {
  jest.requireActual(`./${suite}`);
});
