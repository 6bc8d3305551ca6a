import { product } from './rig';

it('runs a script', async () => {
  await product.apply('name: plain\njobs: { only: { file: ./plain.py } }', { 'plain.py': 'print("Hello")' });
  await product.waitForRun((await product.run('plain')).id, 'succeeded');
});
