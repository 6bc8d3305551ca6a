// Every kind of overwrite, on twin tables: one through Flintwheel, and one through Spark alone.
import { inSession, lib, useProduct } from '../jobs/rig';
import { FAILING, NEW_ROWS, NO_ROWS, KINDS, twin, leftovers, staging } from './kinds';
import { inPlainSpark } from './plain-spark';

useProduct();

// Side by side, since each spends most of its time waiting for one short statement.
test.concurrent.each(KINDS)(
  '$name: a failure keeps the rows, and a success does what Spark does',
  async (kind) => {
    const ours = await twin(kind, inSession);
    const sparks = await twin(kind, (statements) => inPlainSpark(lib, statements));
    const before = await ours.state();
    expect(before.rows).not.toEqual([]);

    await expect(ours.write(FAILING)).rejects.toThrow('no good');
    expect(await ours.state()).toEqual(before);
    expect(await leftovers(ours.folder)).toEqual([]);
    await expect(sparks.write(FAILING)).rejects.toThrow();
    const { rows } = await sparks.state();
    expect(before.rows.every((row) => rows.includes(row))).toBe(kind.safe ?? false);

    for (const query of [NEW_ROWS, NO_ROWS]) {
      await Promise.all([ours.write(query), sparks.write(query)]);
      const [after, expected] = await Promise.all([ours.state(), sparks.state()]);
      expect(after).toEqual(expected);
      expect(after.rows.some((row) => row.startsWith('7'))).toBe(query === NEW_ROWS);
    }
    expect(await staging(ours.folder)).toEqual([]);
  },
);
