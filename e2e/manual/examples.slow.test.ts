// The example that opens each page of the manual, as a reader would type it, on real Livy and Spark.
// For one page, add `-t docs/guides/repair.md`.
import { mkdir, mkdtemp, symlink, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { projectRoot, SERVICE_NAMES } from '@flintwheel/service';
import { type Product, startProduct } from '@flintwheel/testing/product';
import { exampleOf, firstMissingLine } from './example';
import { manualPages, readPage } from './page';
import { runScript } from './shell';

/** A busy machine can take minutes to start Spark. */
const COMMAND_TIMEOUT_MS = 300_000;
jest.setTimeout(3 * COMMAND_TIMEOUT_MS);

let product: Product;
let env: Record<string, string | undefined>;

beforeAll(async () => {
  const services = Object.fromEntries(SERVICE_NAMES.map((name) => [name, 1]));
  product = await startProduct({ services, start: false });
  // `flintwheel dev` has a jar store too.
  for (const { settings } of [product, ...product.services])
    settings.FLINTWHEEL_JAR_STORE = join(product.dir, 'jars');
  await Promise.all(product.services.map((service) => service.start().then(() => service.ready())));

  // Above each example's folder, where `npx flintwheel` finds it too.
  const bin = join(product.dir, 'node_modules', '.bin');
  await mkdir(bin, { recursive: true });
  await symlink(join(projectRoot(), 'bin', 'flintwheel.js'), join(bin, 'flintwheel'));
  // None of a developer's own Flintwheel settings may reach an example.
  const { PATH, HOME, TMPDIR, JAVA_HOME } = process.env;
  env = { PATH: [bin, PATH].join(delimiter), HOME, TMPDIR, JAVA_HOME, ...product.settings };
  // The name `flintwheel` on npm is not ours, so npx must never fetch it.
  Object.assign(env, { npm_config_offline: 'true', npm_config_update_notifier: 'false' });
});
afterAll(() => product?.close());

/** A plain error, since Jest would fold a long output of several lines into a diff. */
const failure = (what: string, script: string, printed: string) =>
  new Error(`${what}\n\nThe command:\n${script}\n\nIt printed:\n${printed}`);

test.each(manualPages())('%s', async (path) => {
  const steps = exampleOf(readPage(path));
  expect(steps.map(({ kind }) => kind)).toContain('run');

  const cwd = await mkdtemp(join(product.dir, 'example-'));
  for (const step of steps) {
    if (step.kind === 'save') {
      await mkdir(dirname(join(cwd, step.name)), { recursive: true });
      await writeFile(join(cwd, step.name), step.content);
      continue;
    }
    const { code, printed } = await runScript(step.script, { cwd, env, timeoutMs: COMMAND_TIMEOUT_MS });
    if (code === null) throw failure('The command did not end in time.', step.script, printed);
    if (code !== 0) throw failure(`The command exited with ${code}.`, step.script, printed);
    const missing = firstMissingLine(step.prints, printed);
    if (missing) throw failure(`This line is missing or out of order: ${missing}`, step.script, printed);
  }
});
