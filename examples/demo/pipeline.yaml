# `npm run demo` runs this for both countries. With `flintwheel dev` running, so can you:
#
#   flintwheel run examples/demo/pipeline.yaml -p date=2026-12-30 -p country=DE --wait
name: sales
params:
  date: { type: date }
  country: { values: [DE, FR] }
defaults:
  timeout: 10m
jobs:
  # The countries run side by side, and write the same tables.
  ingest:
    file: ./ingest.py
    files: [./orders.csv]
    args: ['{{ date }}', '{{ country }}']

  clean:
    needs: [ingest]
    sql: |
      CREATE TABLE IF NOT EXISTS demo.orders
        (id BIGINT, product STRING, amount DECIMAL(10, 2), status STRING, day DATE, country STRING)
        USING parquet PARTITIONED BY (day, country);

      INSERT OVERWRITE demo.orders PARTITION (day = :date, country = :country)
      SELECT bigint(id), product, CAST(amount AS DECIMAL(10, 2)), lower(status)
      FROM demo.raw_orders WHERE day = :date AND country = :country
    # No reader of demo.orders sees these rows until the checks have passed.
    publish: afterChecks
    checks:
      - table: demo.orders
        where: day = :date AND country = :country
        samples: { columns: [id, product, amount] }
        rules:
          - { rowCount: { min: 1 } }
          - { primaryKey: id }
          - { range: amount, min: 0 }
          - { acceptedValues: status, values: [new, paid] }

  revenue:
    needs: [clean]
    sql: |
      CREATE TABLE IF NOT EXISTS demo.revenue (product STRING, revenue DECIMAL(12, 2), day DATE, country STRING)
        USING parquet PARTITIONED BY (day, country);

      INSERT OVERWRITE demo.revenue PARTITION (day = :date, country = :country)
      SELECT product, sum(amount) FROM demo.orders
      WHERE day = :date AND country = :country AND status = 'paid'
      GROUP BY product;

      SELECT sum(revenue) AS total FROM demo.revenue WHERE day = :date AND country = :country

  rank:
    needs: [revenue]
    file: ./rank.py
    args: ['{{ date }}', '{{ country }}', '{{ jobs.revenue.output.total }}']
