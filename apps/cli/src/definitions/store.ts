import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import {
  type ApiClient,
  ApiError,
  type Applied,
  applyBundle,
  type Bundle,
  checkBundles,
  getFile,
  MAX_FILE_BYTES,
  putFile,
} from '@flintwheel/api';
import { localFiles } from '@flintwheel/pipeline';
import type { Cli } from '../cli';
import { BadInput } from '../failure';
import { besideFile, type Loaded, type LoadedSet } from './load';

interface LocalFile {
  sha256: string;
  size: number;
}

/** Nothing is stored until the server has accepted every definition and has every local file. */
export async function storeDefinitions(
  cli: Cli,
  api: ApiClient,
  set: LoadedSet,
  reason?: string,
): Promise<Applied[]> {
  const byPath = new Map<string, LocalFile>();
  const bundles: Bundle[] = [];
  for (const loaded of set.pipelines) bundles.push(await bundleOf(loaded, byPath));
  await api.call(checkBundles, { body: { items: bundles } });
  for (const [path, file] of byPath) await upload(api, path, file);

  const items: Applied[] = [];
  try {
    for (const bundle of bundles) items.push(await api.call(applyBundle, { body: { ...bundle, reason } }));
  } catch (error) {
    if (items.length > 0)
      cli.warn([`Only ${items.length} of ${bundles.length} pipelines were applied. Repeat the command.`]);
    throw error;
  }
  cli.warn([
    ...set.warnings,
    ...items.flatMap(({ name, warnings }) => warnings.map((text) => `${name}: ${text}`)),
  ]);
  return items;
}

async function bundleOf({ definition, ...bundle }: Loaded, byPath: Map<string, LocalFile>): Promise<Bundle> {
  const files: Bundle['files'] = {};
  for (const localPath of localFiles(definition)) {
    const path = besideFile(bundle.file, localPath);
    const file = byPath.get(path) ?? (await measure(path));
    byPath.set(path, file);
    files[localPath] = file.sha256;
  }
  return { ...bundle, files };
}

async function measure(path: string): Promise<LocalFile> {
  const { size } = await stat(path);
  if (size > MAX_FILE_BYTES) {
    const remedy = "Put it on the cluster's storage, and give that path.";
    throw new BadInput(`${path} is over ${MAX_FILE_BYTES / 2 ** 30} GiB, the limit for an upload. ${remedy}`);
  }
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk as Buffer);
  return { sha256: hash.digest('hex'), size };
}

async function upload(api: ApiClient, path: string, { sha256, size }: LocalFile): Promise<void> {
  const request = { params: { sha256 } };
  await api.call(getFile, request).catch((error: unknown) => {
    if (!(error instanceof ApiError && error.problem?.status === 404)) throw error;
    return api.call(putFile, request, {
      rawBody: createReadStream(path),
      headers: { 'Content-Length': String(size) },
    });
  });
}
