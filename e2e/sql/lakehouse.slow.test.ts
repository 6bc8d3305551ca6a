import { useProduct } from './jobs/rig';

useProduct();

describe('lakehouse', () => {
  jest.requireActual('./jobs/lakehouse');
});
