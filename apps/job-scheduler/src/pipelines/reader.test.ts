import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '@flintwheel/service';
import { parse } from 'yaml';
import { read, readerHeapMib } from './reader';

const MIB = 2 ** 20;

afterEach(() => jest.restoreAllMocks());

const withValues = (count: number) => ({
  file: 'p.yaml',
  source: `name: p\njobs: { a: { file: a.py } }\nx-a: [${'a,'.repeat(count)}]`,
  vars: {},
  sqlFiles: {},
  files: {},
});

it('refuses a definition that a small container has no room for, and reads the next', async () => {
  jest.spyOn(process, 'constrainedMemory').mockReturnValue(512 * MIB);
  const [large, next] = await Promise.allSettled([read(withValues(300_000)), read(withValues(5000))]);
  expect(large).toMatchObject({
    reason: {
      kind: 'too-large',
      message:
        'p.yaml: Reading it takes more than 128 MiB of memory. Split the pipeline, or give the scheduler 2 GiB.',
    },
  });
  expect(next).toMatchObject({ value: { definition: { name: 'p' } } });
});

it('leaves the service its room in any container, and has its whole gibibyte in those of deploy/', () => {
  const manifest = (path: string) => parse(readFileSync(join(projectRoot(), 'deploy', path), 'utf8'));
  const [{ value: kubernetes }] = parse(
    manifest('kubernetes/job-scheduler/kustomization.yaml').patches[0].patch,
  );
  const cloudFoundry = manifest('cloud-foundry/job-scheduler.yml').applications[0].memory;
  expect([kubernetes, cloudFoundry]).toEqual(['2Gi', '2G']);

  // Node says 0 or 2^64 where there is no limit.
  const containers = [1024 * MIB, 2048 * MIB, 0, 2 ** 64];
  expect(containers.map(readerHeapMib)).toEqual([512, 1024, 1024, 1024]);
});
