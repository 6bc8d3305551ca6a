// One Livy whose settings are left as they come, and one product on it.
import { startLivy, testSettings } from '@flintwheel/testing';
import { type Product, startProduct } from '../harness';

export let livy: Awaited<ReturnType<typeof startLivy>>;
export let product: Product;

export function useStockLivy(): void {
  beforeAll(async () => {
    // Spark's own defaults name the metastore, as on any cluster that has one.
    livy = await startLivy({ stock: true, metastoreUri: testSettings().HIVE_METASTORE_URI });
    product = await startProduct({
      services: { 'job-scheduler': 1, 'state-reconciler': 1, 'heartbeat-keeper': 1, 'data-quality': 1 },
      settings: { LIVY_URL: livy.url },
    });
  });
  afterAll(() => livy.dispose());
}
