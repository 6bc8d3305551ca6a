import { StackRefusal } from '../refusal';
import { addOnSparkConf, parseAddOns } from './add-ons';

test('lists and repeated options give each add-on once, in one order', () => {
  expect(parseAddOns(['s3, iceberg', 'delta', 's3'])).toEqual(['iceberg', 'delta', 's3']);
  expect(parseAddOns([])).toEqual([]);
});

test.each(['hudi', 'constructor', ''])('the name "%s" is refused with the list', (name) => {
  const parse = () => parseAddOns([`delta,${name}`]);
  expect(parse).toThrow(StackRefusal);
  expect(parse).toThrow(`no add-on "${name}". Choose from iceberg, delta, s3`);
});

test('two formats share the one setting for extensions', () => {
  expect(addOnSparkConf(['iceberg', 'delta'], '/data/warehouse')).toMatchObject({
    'spark.sql.extensions': expect.stringMatching(
      /IcebergSparkSessionExtensions,.*DeltaSparkSessionExtension$/,
    ),
    'spark.sql.catalog.iceberg.type': 'hive',
    'spark.sql.catalog.iceberg.warehouse': '/data/warehouse',
    'spark.sql.catalog.spark_catalog': expect.stringContaining('DeltaCatalog'),
  });
});

test("without a format, Spark's conf is left as it is", () => {
  expect(addOnSparkConf(['s3'], '/data/warehouse')).toEqual({});
});
