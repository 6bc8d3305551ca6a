import { useProduct } from './sql-jobs/rig';

useProduct();

describe('sql-jobs/lakehouse', () => {
  jest.requireActual('./sql-jobs/lakehouse');
});
