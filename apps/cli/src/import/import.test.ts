import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readDefinition, renderBatch } from '@flintwheel/pipeline';
import fc from 'fast-check';
import { importPipeline } from '.';

const folder = mkdtempSync(join(tmpdir(), 'flintwheel-import-'));
mkdirSync(join(folder, 'bin'));
for (const file of ['job.py', 'env.zip', 'bin/near.py', 'bin/job.py']) writeFileSync(join(folder, file), '');
afterAll(() => rmSync(folder, { recursive: true }));

/** With what Livy would be sent for each job, where a parameter's value is <name> and a secret's [NAME]. */
function imported(input: string | string[], inputFolder = folder) {
  const { yaml, notes } = importPipeline(input, {
    source: 'in',
    folders: { input: inputFolder, output: folder },
  });
  const definition = readDefinition(yaml, { file: 'out' });
  const params = Object.fromEntries(definition.params.map(({ name }) => [name, `<${name}>`]));
  const scope = { params, run: { id: '' }, secret: (name) => `[${name}]`, outputs: {} };
  const bodies = definition.jobs.map((job) =>
    renderBatch(definition, job, scope, { outOfMemoryFailures: 0 }),
  );
  const said = notes.map(({ line, message }) => `${line}: ${message}`).join('\n');
  return { yaml, definition, bodies, body: bodies[0], said };
}

const NIGHTLY = `#!/bin/bash
set -euo pipefail
ROOT=hdfs:///apps   # where the jars are
OPTS="--executor-memory 4g  --num-executors=10"
EXTRA=(--conf "spark.a=b c" -c spark.x=1=2)
export TZ=UTC
DAY=$(date -d yesterday +%F)

HADOOP_CONF_DIR=/etc/hadoop PYSPARK_PYTHON=python3.11 "$SPARK_HOME/bin/spark-submit" \\
  --master yarn --deploy-mode=cluster --name 'Nightly Säles' \\
  --class com.example.Sales $OPTS "\${EXTRA[@]}" \\
  # --queue old \\
  --queue etl \`# the big one\` \\
  --jars $ROOT/a.jar,$ROOT/b.jar --packages org.x:y:1.0 \\
  $ROOT/sales.jar --day "$DAY" --country \${COUNTRY:-NO} '' 010 --master mine 2>&1 | tee run.log
`;

describe('a script', () => {
  it('gives the batch that the command gave', () => {
    const { definition, body } = imported(NIGHTLY);
    expect(body).toEqual({
      file: 'hdfs:///apps/sales.jar',
      className: 'com.example.Sales',
      args: ['--day', '<day>', '--country', '<country>', '', '010', '--master', 'mine'],
      jars: ['hdfs:///apps/a.jar', 'hdfs:///apps/b.jar'],
      executorMemory: '4g',
      numExecutors: 10,
      queue: 'etl',
      conf: {
        'spark.a': 'b c',
        'spark.x': '1=2',
        'spark.jars.packages': 'org.x:y:1.0',
        'spark.pyspark.python': 'python3.11',
      },
    });
    expect(definition).toMatchObject({
      name: 'Nightly-Sales',
      params: [{ name: 'day' }, { name: 'country', default: 'NO' }],
    });
  });

  it.each([
    '--master',
    '--deploy-mode',
    'HADOOP_CONF_DIR',
    'TZ',
    '$DAY',
    '$COUNTRY',
    'pipe',
    'redirection',
    '"tee"',
  ])('names %s as not carried over', (what) => expect(imported(NIGHTLY).said).toContain(what));

  it.each([
    ['a BOM and CRLF', `\uFEFF${NIGHTLY.replaceAll('\n', '\r\n')}`],
    ['spaces after backslashes', NIGHTLY.replaceAll('\\\n', '\\  \n')],
    ['non-breaking indents', NIGHTLY.replaceAll('\n  --', '\n\u00a0\u00a0--')],
    ['the fences of a page', `\`\`\`sh\n${NIGHTLY}\`\`\`\n`],
  ])('reads the same with %s', (_, text) => expect(imported(text).yaml).toBe(imported(NIGHTLY).yaml));

  it('chains its commands, with || as a handler of failure', () => {
    const { definition } = imported('spark-submit /a.py || spark-submit /mend.py\nspark-submit /a.py');
    expect(definition.jobs).toMatchObject([
      { name: 'a', needs: [] },
      { name: 'mend', needs: ['a'], when: 'failed' },
      { name: 'a_2', needs: ['a'], when: 'succeeded' },
    ]);
  });

  it('guesses at nothing that depends on a condition, a loop or its caller', () => {
    const { bodies, said } = imported(`ENV=dev; SIZE=1
if [[ -f x && -d y ]]; then ENV=prod; fi
test -f big && SIZE=9
cat <<EOF
spark-submit isn't run here
EOF
echo spark-submit too
for run in 1 2; do spark-submit $SPARK_OPTS --num-executors $SIZE --proxy-user $USER /a.py $ENV $run "$@"; done`);
    expect(bodies).toEqual([
      { file: '/a.py', args: ['<env>', '<value_run>'], conf: { 'spark.executor.instances': '<size>' } },
    ]);
    for (const what of [
      '8: The condition, loop',
      '$SPARK_OPTS seems',
      '$@ is left out',
      'proxyUser cannot be "$USER"',
    ])
      expect(said).toContain(what);
  });

  it.each([
    ['30 2 * * * nohup spark3-submit /a.py x &', 'crontab'],
    ['$ sudo -u etl env A=b spark-submit /a.py x', '"sudo"'],
    ['$SPARK_SUBMIT --supervise /a.py x', '`retries`'],
    ['--conf spark.yarn.maxAppAttempts=3 /a.py x', 'twice'],
    ['spark-submit -c spark.flintwheel.url=x -c hive.x=1 -c spark.master=yarn /a.py x', 'hive.x is left out'],
  ])('finds the job in %s', (line, note) => {
    const { body, said } = imported(line);
    expect(body).toEqual({ file: '/a.py', args: ['x'], conf: {} });
    expect(said).toContain(note);
  });

  it.each([
    ['30 2 * * * cd bin && spark-submit job.py', './bin/job.py'],
    ['@daily cd bin; nohup spark-submit ./job.py > log 2>&1', './bin/job.py'],
    ['30 2 * * MON etl cd bin && spark-submit job.py', './bin/job.py'],
    ['30 2 * * * (cd bin && spark-submit job.py)', './bin/job.py'],
    ['30 2 * * * cd bin && ls\n30 2 * * * spark-submit job.py', './job.py'],
    ['D=bin\n30 2 * * * cd $D && A=b spark-submit job.py', './bin/job.py'],
    ['(cd bin && ls)\nspark-submit job.py', './job.py'],
    ['cd -P -- bin || exit 1\nspark-submit job.py', './bin/job.py'],
    ['pushd bin > /dev/null\nspark-submit job.py', './bin/job.py'],
    ['cd bin\ncd "$(dirname "$0")"\nspark-submit job.py', './job.py'],
    ['cd "$(dirname "${BASH_SOURCE[0]}")/bin"\nspark-submit job.py', './bin/job.py'],
  ])('follows the folder in %j', (script, file) => {
    const { body, said } = imported(script);
    expect(body.file).toBe(file);
    expect(said).not.toContain('"cd"');
  });

  it.each([
    'cd $APP && spark-submit job.py',
    'cd ~/bin && spark-submit ./job.py',
    'cd; spark-submit job.py',
    'cd bin; cd -; spark-submit job.py',
    'pushd bin; popd; spark-submit job.py',
    'cd $APP; cd bin; spark-submit job.py',
    'if [ -d x ]; then cd bin; fi; spark-submit job.py',
    'env -C bin spark-submit job.py',
  ])('uploads no file of the same name after %j, and says so', (script) => {
    const { body, said } = imported(script);
    expect(body.file).toBe('job.py');
    expect(said).toMatch(/Only a shell knows in which folder (\.\/)?job.py lies/);
  });

  it("makes a schedule of a crontab's times", () => {
    const plain = imported("30 2 * * * cd bin && spark-submit job.py '\\%F'");
    expect(plain.definition.schedule).toMatchObject({ cron: ['30 2 * * *'], timezone: 'UTC' });
    expect([plain.body.args, plain.said]).toEqual([
      ['%F'],
      expect.stringMatching(/^1: The schedule is in UTC.*$/),
    ]);
    const zoned = imported('CRON_TZ=Asia/Tokyo\n0 * * * * ls\n*/5 6 * * sat-sun spark-submit job.py');
    expect(zoned.definition.schedule).toMatchObject({ cron: ['*/5 6 * * 6,0'], timezone: 'Asia/Tokyo' });
    expect(zoned.said).not.toContain('UTC');
  });

  it.each([
    ['0 6 */2 * SAT spark-submit job.py', 'only on a day that is both'],
    ['@reboot spark-submit job.py', 'is none of'],
    ['0 6 * * * spark-submit job.py $(date +\\%F)', 'no value for the parameter "date"'],
    ['0 6 * * * spark-submit job.py\n0 7 * * * spark-submit job.py', 'Import each line on its own'],
  ])('gives no schedule for %j, and says why', (crontab, cause) => {
    const { definition, said } = imported(crontab);
    expect(definition.schedule).toBeUndefined();
    expect(said).toContain(cause);
  });

  it('lets an option outrank its setting, and the last of two win', () => {
    const line =
      'spark-submit --packages new -c spark.jars.packages=old --queue a --queue b -c spark.yarn.queue=c /a.py';
    expect(imported(line).body).toEqual({
      file: '/a.py',
      queue: 'b',
      conf: { 'spark.jars.packages': 'new' },
    });
  });

  it('uploads the files that are here, and says which are not', () => {
    const { body, said } = imported(
      'spark-submit --archives env.zip#env --py-files ./gone.py near.py',
      join(folder, 'bin'),
    );
    expect(body).toMatchObject({ file: './bin/near.py', archives: ['./env.zip#env'], pyFiles: ['gone.py'] });
    expect(said).toContain('There is no file ./gone.py here');
    expect(imported('cd /opt/app && spark-submit job.py').body.file).toBe('/opt/app/job.py');
  });

  it.each([
    ['\nspark-submit "a.py', 'in:2: The " that opens here'],
    ['spark-submit a.py $(date', 'in:1: The ( that opens here'],
    ['spark-submit --executor-mem=4g a.py', 'no option --executor-mem.'],
    ['spark-submit --class A\n  a.jar', 'names no script or jar'],
    ['spark-submit --class A \\ # main\n a.jar', 'names no script or jar'],
    ['spark-submit a.py\n  --day 1', 'in:2: This line starts with an option'],
    ['spark-submit –class A a.jar', 'typographic'],
    ['spark-submit --conf spark.a = b a.py', 'has no "="'],
    ['spark-submit --kill driver-1', 'starts no job'],
    ['ssh edge "spark-submit a.py"', 'Import it on its own'],
    ['s\0p\0', 'UTF-8'],
    [`A=x\n${'A=$A$A\n'.repeat(40)}`, 'over 500,000 characters'],
    ['{"kind": "pyspark"}', 'file is missing'],
    ['{"file": "a.py",\n"args": [1],\n}', 'in:3: The body is not JSON'],
  ])('refuses %j', (text, message) => {
    expect(() => imported(text)).toThrow(
      expect.objectContaining({ name: 'BadInput', message: expect.stringContaining(message) }),
    );
  });
});

describe('a Livy body', () => {
  const batch = {
    file: 'hdfs:///a.jar',
    className: 'A',
    args: ['$HOME', '{{ ds }}'],
    jars: ['a.jar'],
    pyFiles: ['/b.py'],
    files: ['/c'],
    archives: ['/d.zip#d'],
    driverMemory: '1g',
    driverCores: 1,
    executorMemory: '2G',
    executorCores: 2,
    numExecutors: 3,
    queue: 'q',
    proxyUser: 'u',
    conf: { 'spark.a': 'b' },
  };

  it('gives that body again, and names a field that Livy lacks', () => {
    const { body, definition, said } = imported(
      JSON.stringify({ ...batch, name: 'load', kind: 'spark' }, null, 2),
    );
    expect([definition.name, body]).toEqual(['load', batch]);
    expect(said).toContain('"kind" is left out');
  });

  it('keeps numbers as typed, also inside a curl command', () => {
    const json = `{"file": "/a.py", "args": [1.10, 9007199254740993, "'"$DAY"'"], "queue": null, "numExecutors": 3.0, "conf": {"spark.b": true}}`;
    const { body, yaml, said } = imported(`curl -u me:hunter2 -d '${json}' http://livy.test:8998/batches`);
    expect(body).toEqual({
      file: '/a.py',
      numExecutors: 3,
      args: ['1.10', '9007199254740993', '<day>'],
      conf: { 'spark.b': 'true' },
    });
    expect(yaml + said).not.toContain('hunter2');
  });
});

describe('passwords', () => {
  it.each([
    ['-c spark.hadoop.fs.s3a.secret.key=hunter2', 'spark.hadoop.fs.s3a.secret.key', '[FS_S3A_SECRET_KEY]'],
    ['-c spark.executorEnv.DB_PASS=hunter2', 'spark.executorEnv.DB_PASS', '[DB_PASS]'],
    ['-c spark.db.password=$X', 'spark.db.password', '[DB_PASSWORD]'],
    ['-c spark.db.login=$DB_PASSWORD', 'spark.db.login', '[DB_PASSWORD]'],
    [
      '-c "spark.db=jdbc:x://h/d?password=hunter2&ssl=1"',
      'spark.db',
      'jdbc:x://h/d?password=[PASSWORD]&ssl=1',
    ],
    ['-c spark.db=pg://me:hunter2@h:5432/d', 'spark.db', 'pg://me:[PASSWORD]@h:5432/d'],
    [`-c 'spark.jaas=X required password="hunter2 x";'`, 'spark.jaas', 'X required password="[PASSWORD]";'],
    ['--driver-java-options "-Ddb.password=hunter2 -Xss1m"', 'spark.job.secret.DB_PASSWORD', '[DB_PASSWORD]'],
    ['--jars s3a://id:hun/hunter2@bucket/a.jar', 'spark.job.secret.PASSWORD', '[PASSWORD]'],
    [
      '-c spark.sql.catalog.lake.credential=id:hunter2',
      'spark.sql.catalog.lake.credential',
      '[SQL_CATALOG_LAKE_CREDENTIAL]',
    ],
    [
      '-c spark.hadoop.oauth2.client.secret.acct=hunter2',
      'spark.hadoop.oauth2.client.secret.acct',
      '[OAUTH2_CLIENT_SECRET_ACCT]',
    ],
    ['/a.py --api-key hunter2', 'spark.job.secret.API_KEY', '[API_KEY]'],
    ['/a.py "--password=a; hunter2"', 'spark.job.secret.PASSWORD', '[PASSWORD]'],
    [`/a.py '{"token": "hunter2"}' \${URL:-pg://me:hunter2@h}`, 'spark.job.secret.TOKEN', '[TOKEN]'],
  ])('become secrets in %s', (part, key, value) => {
    const { body, yaml, said } = imported(`DB_PASSWORD=hunter2\nTOKEN=hunter2 spark-submit ${part} /a.py`);
    expect(body.conf[key]).toBe(value);
    expect(said).toContain(`FLINTWHEEL_SECRET_${/\[(\w+)\]/.exec(value)[1]}`);
    expect(yaml + said).not.toContain('hunter2');
  });

  it('are not seen in settings that only speak of them', () => {
    const conf = {
      'spark.hadoop.fs.s3a.aws.credentials.provider': 'a.B',
      'spark.security.credentials.hive.enabled': 'false',
      'spark.kubernetes.driver.secretKeyRef.DB_PASSWORD': 'db:password',
      'spark.api.token.file': '/etc/token',
      'spark.url': 'http://host:80/a@b',
    };
    expect(imported(JSON.stringify({ file: '/a.py', conf })).body.conf).toEqual(conf);
  });
});

describe('any text', () => {
  const textOf = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 8 });
  const AWKWARD = [
    '{{',
    '}}',
    '{%',
    '%}',
    '{',
    '{% endraw %}',
    ' ',
    '\n',
    '\t',
    '#',
    ': ',
    '\\',
    '"',
    'null',
    '~',
    'é',
    '\u202e',
    '\u0085',
    '\u2028',
    '\x1b[1m',
    '-',
  ];

  it('reaches the job as it was, though it looks like a template or like YAML', () => {
    fc.assert(
      fc.property(fc.array(textOf(...AWKWARD), { minLength: 1, maxLength: 4 }), (args) => {
        const quoted = args.map((arg) => `'${arg}'$V`).join(' ');
        expect(imported(['spark-submit', '/a.py', ...args]).body.args).toEqual(args);
        expect(imported(`spark-submit /a.py ${quoted}`).body.args).toEqual(args.map((arg) => `${arg}<v>`));
      }),
      { seed: 1, numRuns: 100 },
    );
  });

  it('splits into the words that bash makes of it', () => {
    const piece = fc.oneof(
      fc.constantFrom(
        'a',
        '=',
        'b#',
        '\\ a',
        '\\"',
        '\\$',
        '\\\\',
        '\\\n',
        ' ',
        ' ',
        '$A',
        '${E}',
        '${E:-d}',
        '$B',
        '"${L[@]}"',
        '${L[@]}',
      ),
      textOf('a', ' ', '"', '\\', '$A', '\n', ';').map((text) => `'${text}'`),
      textOf('a', ' ', "'", '\\"', '\\\\', '\\a', '\\$', '${A}', '${E}', '\\\n', '|').map(
        (text) => `"${text}"`,
      ),
      textOf('z', '\\n', '\\t', "\\'", '\\x41', '\\101', '\\q').map((text) => `$'${text}'`),
    );
    const lines = fc
      .sample(fc.array(piece, { maxLength: 8 }), { seed: 2, numRuns: 200 })
      .map(
        (pieces) =>
          `spark-submit /a.py x ${pieces.map((text) => text.replace(/^\$[AB]$/, '$&\\\n""')).join('')} z`,
      );
    const script = `A=' x  y '; E=; B="$A"; B+=!; L=(1 '2 3' "")\n${lines.join('\n')}`;
    const stub = `function spark-submit { shift; printf '%s\\001' "$@"; printf '\\002'; }\n`;
    const printed = execFileSync('bash', ['-c', stub + script], { encoding: 'utf8' });
    const expected = printed.split('\x01\x02').map((args) => args.split('\x01'));
    expect(imported(script).bodies.map(({ args }) => args)).toEqual(expected.slice(0, -1));
  });

  it('gives a valid pipeline or a refusal', () => {
    const units = [
      ...AWKWARD,
      ..."'`$()<>|&;=,/".split(''),
      '${',
      '<<E',
      '$A',
      'A=',
      ' --conf ',
      ' --jars ',
      ' --queue ',
      'spark.a',
      'token',
      '../',
      'if ',
      'spark-submit ',
    ];
    fc.assert(
      fc.property(
        fc.string({ unit: fc.constantFrom(...units), maxLength: 12 }),
        fc.boolean(),
        (text, last) => {
          try {
            imported(last ? `spark-submit /a.py ${text}` : `spark-submit ${text} /a.py`);
          } catch (error) {
            expect(error).toMatchObject({ name: 'BadInput', message: expect.stringMatching(/^in:\d+: /) });
          }
        },
      ),
      { seed: 3, numRuns: 500 },
    );
  });
});

it.each([
  ['ls\nbash -c "spark-submit job.py"', 'The spark-submit inside quotes or $(…) in line 2 is left out.'],
  ['ls\n./my-spark-submit job.py', 'The command "my-spark-submit" is left out.'],
  ['ls', 'Give a command line, a script, or the JSON'],
])('says what it passed over when %j gives no job', (script, remedy) => {
  expect(() => imported(script)).toThrow(`no Livy batch. ${remedy}`);
});
