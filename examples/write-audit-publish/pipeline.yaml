# Write, audit, publish: readers of wap.orders never see rows that failed a check.
#
#   flintwheel run examples/write-audit-publish/pipeline.yaml -p date=2026-12-29 --wait
#   flintwheel run examples/write-audit-publish/pipeline.yaml -p date=2026-12-30 --wait
#
# The first day is published. The second has an order twice, so its rows stay held.
name: write-audit-publish
params:
  date: { type: date }
vars:
  db: wap
jobs:
  write:
    sql: |
      CREATE DATABASE IF NOT EXISTS {{ db }};
      CREATE TABLE IF NOT EXISTS {{ db }}.orders (id BIGINT, amount DECIMAL(10, 2), day DATE)
        USING parquet PARTITIONED BY (day);

      INSERT OVERWRITE {{ db }}.orders PARTITION (day = :date)
      SELECT id, amount
      FROM VALUES
        (DATE '2026-12-29', 1, 19.90),
        (DATE '2026-12-29', 2, 5.00),
        (DATE '2026-12-30', 3, 42.00),
        (DATE '2026-12-30', 4, 7.50),
        (DATE '2026-12-30', 4, 7.50) AS landed (day, id, amount)
      WHERE day = :date
    checks:
      - table: '{{ db }}.orders'
        where: day = :date
        samples: { columns: [id, amount] }
        rules:
          - { rowCount: { min: 1 } }
          - { primaryKey: id }
          - { range: amount, min: 0 }
    publish: afterChecks
